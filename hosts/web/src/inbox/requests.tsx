import {
  ClientError,
  describeAction,
  type InboxView,
  type PermissionRequest,
  type QuestionRequest,
} from "@tenon/sdk/client"
import { createMemo, createSignal, type JSX, onCleanup, Show } from "solid-js"
import { messageOf, usePage } from "../page.ts"
import { Keyed } from "../parts/keyed.tsx"
import { Visible } from "../parts/visible.tsx"
import { linkTo } from "../state/router.ts"
import { UNTITLED } from "../text.ts"
import { Permission } from "./permission.tsx"
import { Questionnaire } from "./questionnaire.tsx"

type Request = PermissionRequest | QuestionRequest

const CARDS = 50

export const waitingIn = ({ permissions, questions }: InboxView): Request[] =>
  [...permissions, ...questions].sort((a, b) => a.time.localeCompare(b.time))

/** The next card gets the focus as a whole, so that a held key cannot answer it. */
function passFocus(card: HTMLElement): void {
  const others = [card.nextElementSibling, card.previousElementSibling].filter((other) => other?.matches(".request"))
  queueMicrotask(() => {
    const next = others.find((other) => other?.isConnected) ?? document.querySelector("#prompt, #inbox")
    if (next instanceof HTMLElement && document.activeElement === document.body) next.focus()
  })
}

function Card(props: { request: Request }): JSX.Element {
  const { client, live, router, sessions } = usePage()
  const { id, session, ancestors, root, location } = props.request
  const [problem, setProblem] = createSignal("")
  const top = root ?? session
  const permission = () => ("action" in props.request ? props.request : undefined)
  const questions = () => ("questions" in props.request ? props.request.questions : undefined)
  const title = (): string => {
    const action = permission()?.action
    const who = ancestors.length === 0 ? "Tenon" : root ? "A subagent" : "A child session"
    return `${who} ${action === undefined ? "has a question" : `wants to ${describeAction(action)}`}`
  }
  let sending = false

  async function send(reply: () => Promise<unknown>): Promise<void> {
    if (sending) return
    sending = true
    try {
      await reply()
    } catch (error) {
      const late = error instanceof ClientError && error.code === "not_found"
      setProblem(late ? "It was answered elsewhere, or withdrawn." : messageOf(error))
    }
    sending = false
  }

  return (
    <section
      class="request"
      tabIndex={-1}
      aria-labelledby={`title-${id}`}
      ref={(card) =>
        onCleanup(
          () => card.contains(document.activeElement) && matchMedia("(pointer: fine)").matches && passFocus(card),
        )
      }
    >
      <h2 id={`title-${id}`}>
        <Visible text={title()} />
      </h2>
      <p class="muted asker">
        <Show when={top !== router.session()}>
          <a href={linkTo({ session: top })}>
            <Visible text={sessions.titleOf(top) || UNTITLED} />
          </a>
        </Show>
        <Show when={top !== session}>
          <span>
            Task: <Visible text={sessions.titleOf(session)} />
          </span>
        </Show>
        <span>
          <Visible text={location.directory} />
        </span>
      </p>
      <fieldset disabled={!live.connected()}>
        <Show when={permission()}>
          {(request) => (
            <Permission
              request={request()}
              onReply={(reply) => send(() => client().permission.reply(session, id, reply))}
            />
          )}
        </Show>
        <Show when={questions()}>
          {(asked) => (
            <Questionnaire
              id={id}
              questions={asked()}
              onReply={(reply) => send(() => client().question.reply(session, id, reply))}
            />
          )}
        </Show>
      </fieldset>
      <p class="error" role="alert">
        {problem()}
      </p>
    </section>
  )
}

export function Requests(props: { inbox: InboxView }): JSX.Element {
  const [most, setMost] = createSignal(CARDS)
  const waiting = createMemo(() => waitingIn(props.inbox))
  return (
    <>
      <Keyed each={waiting().slice(0, most())} by={({ id }) => id}>
        {(request) => <Card request={request()} />}
      </Keyed>
      <Show when={waiting().length > most()}>
        <button type="button" class="button earlier" onClick={() => setMost(most() + CARDS)}>
          {waiting().length - most()} more waiting
        </button>
      </Show>
    </>
  )
}
