import type { Question, QuestionOutcome } from "../contracts/requests.ts"
import { blame } from "../errors.ts"
import type { SessionFrame } from "./context.ts"
import { requestBase, waitFor } from "./waiting.ts"

export async function askQuestions(frame: SessionFrame, questions: readonly Question[]): Promise<QuestionOutcome> {
  const { instance, log, call } = frame
  const { interactions } = instance.slots
  // A form that a dead process left open keeps its id, so that clients do not show two.
  const logged = call && [...log.state.questions.values()].find(({ callId }) => callId === call.id)
  const request = { ...requestBase(frame, "que"), ...(logged && { id: logged.id }), questions }
  const { id, location } = request
  const record = (outcome: QuestionOutcome): Promise<unknown> =>
    log.append("question.replied", { id, location, ...outcome })

  if (!interactions || instance.core.options.onAsk !== "wait") {
    const outcome = { cause: "unattended" }
    if (logged) await record(outcome)
    return outcome
  }
  return log.hold(() =>
    waitFor<QuestionOutcome>(frame, {
      announce: () => log.append("question.asked", request),
      record,
      register: (settle) =>
        blame(instance.fillerOf("interactions"), "to register a questionnaire", () =>
          interactions.register(request, { settle }),
        ),
      withdraw: () => interactions.withdraw(id),
      cancelled: (cause) => ({ cause }),
    }),
  )
}
