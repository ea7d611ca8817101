// Opens a dialog for the oldest request that waits, and closes it when the request is gone, whoever answered.
import type { Family, PermissionRequest, QuestionRequest } from "@tenon/sdk/client"
import { ClientError } from "@tenon/sdk/client"
import { createEffect, createMemo, type JSX, on, onCleanup } from "solid-js"
import { PermissionPrompt } from "../dialogs/permission.tsx"
import { Questionnaire } from "../dialogs/questionnaire.tsx"
import { fit, shortPath } from "../text.ts"
import type { Ui } from "../ui.ts"
import type { Conversation } from "./conversation.ts"

type Request = PermissionRequest | QuestionRequest

function askerOf({ session, location }: Request, { view, children }: Family, home: string | undefined): string {
  const where = location.directory === view.directory ? "" : ` in ${shortPath(location.directory, home)}`
  if (session === view.id) return `Tenon${where}`
  const title = children[session]?.title
  return title ? `Subagent "${fit(title, 24)}"${where}` : `A child session${where}`
}

export function showRequests(ui: Ui, conversation: Conversation): void {
  const waiting = createMemo(() => {
    const { permissions, questions } = conversation.family()
    return [...permissions, ...questions].sort((a, b) => a.time.localeCompare(b.time))
  })
  // The one on the screen stays there, even if an older one turns up.
  const first = createMemo((shown?: Request) => waiting().find(({ id }) => id === shown?.id) ?? waiting()[0])

  function onFailure(error: unknown): void {
    const answeredElsewhere = error instanceof ClientError && error.code === "not_found"
    if (!answeredElsewhere) ui.fail(error)
  }

  function draw(request: Request): JSX.Element {
    const { session, id } = request
    const asker = (): string => askerOf(request, conversation.family(), ui.env.HOME)
    return "questions" in request ? (
      <Questionnaire
        questions={request.questions}
        asker={asker()}
        onReply={(reply) =>
          conversation.client.then(({ question }) => question.reply(session, id, reply)).catch(onFailure)
        }
      />
    ) : (
      <PermissionPrompt
        request={request}
        asker={asker()}
        more={waiting().length - 1}
        onReply={(reply) =>
          conversation.client.then(({ permission }) => permission.reply(session, id, reply)).catch(onFailure)
        }
      />
    )
  }

  createEffect(
    on(first, (request) => {
      if (request) onCleanup(ui.dialogs.show({ draw: () => draw(request), unbidden: true }))
    }),
  )
}
