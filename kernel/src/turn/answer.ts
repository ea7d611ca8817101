// Gets the model's next answer into the log.
import { type AnswerContent, NO_USAGE } from "../contracts/messages.ts"
import type { ModelAnswer } from "../contracts/model.ts"
import { Halt, ModelError, messageOf, TenonError } from "../errors.ts"
import { buildRequest } from "../log/request.ts"
import type { SessionState } from "../log/state.ts"
import type { SessionFrame } from "../services/context.ts"
import { costOf, modelName, resolveModel } from "../services/models.ts"
import { fixedCost } from "./budget.ts"
import { canCompact, compact, compactIfDue, warnStillFull } from "./compaction.ts"
import { configure } from "./configure.ts"
import { callModel, type Watcher } from "./model-call.ts"

export async function nextAnswer(frame: SessionFrame): Promise<ModelAnswer> {
  const { compactions } = frame.log.state
  await configure(frame)
  await compactIfDue(frame)
  // A compaction may change the roster.
  if (frame.log.state.compactions !== compactions) await configure(frame)

  const first = await ask(frame)
  if (!("overflow" in first)) return first
  const tooLong = (more: string): TenonError =>
    new TenonError("overflow", `The conversation does not fit the model's context window. ${more}`)
  if (first.shown) throw tooLong(`Run /compact, then go on. The provider said: ${first.overflow}`)
  if (!canCompact(frame)) {
    const why = frame.instance.slots.compactor ? "There is no earlier history to compact" : "The stack has no compactor"
    const largest = `The largest fixed part is ${fixedCost(frame).largest}.`
    throw tooLong(`${why}, so send less or use a larger model. ${largest} The provider said: ${first.overflow}`)
  }
  await compact(frame, "overflow").catch((error) => {
    throw error instanceof Halt
      ? error
      : tooLong(`The provider said: ${first.overflow}\nCompacting failed: ${messageOf(error)}`)
  })
  await configure(frame)
  const second = await ask(frame)
  if (!("overflow" in second)) return second
  throw tooLong(
    `It was compacted, and is still too long. Check --context-window. The provider said: ${second.overflow}`,
  )
}

async function ask(frame: SessionFrame): Promise<ModelAnswer | { overflow: string; shown: boolean }> {
  const { log, instance } = frame
  const model = resolveModel(instance, log.state.config?.model ?? modelName(frame))
  const { name, prices } = model.info
  let streamed = ""
  let shown = false
  const watcher: Watcher = {
    onEvent(event) {
      if (event.type === "text") streamed += event.text
      if (event.type === "call") log.emit({ type: "delta.call", session: log.id, data: { name: event.name } })
      if (event.type !== "text" && event.type !== "reasoning") return
      shown ||= event.text !== ""
      log.emit({ type: `delta.${event.type}`, session: log.id, data: { text: event.text } })
    },
    onRetry() {
      streamed = ""
      shown = false
    },
  }
  try {
    const { stop, usage, ...answer } = await callModel(frame, model, buildRequest(log.state), watcher)
    const content = withUniqueIds(log.state, answer.content)
    const { fruitless } = log.state
    await log.append("assistant.message", { model: name, content, stop, usage, cost: costOf(usage, prices) })
    if (log.state.fruitless > fruitless) await warnStillFull(frame)
    return { content, stop, usage }
  } catch (error) {
    // The user has read it, so the model should know that it said it.
    if (error instanceof Halt && streamed.trim() !== "") {
      const content: AnswerContent = [{ type: "text", text: streamed }]
      await log.append("assistant.message", { model: name, content, stop: "interrupted", usage: NO_USAGE })
    }
    if (error instanceof ModelError && error.kind === "overflow") return { overflow: error.message, shown }
    throw error
  }
}

/** Some servers leave ids out, or number them from zero in every answer. */
function withUniqueIds({ callIds, seq }: SessionState, content: AnswerContent): AnswerContent {
  const seen = new Set<string>()
  return content.map((part, index) => {
    if (part.type !== "tool_call") return part
    const id = part.id === "" || callIds.has(part.id) || seen.has(part.id) ? `call_${seq + 1}_${index}` : part.id
    seen.add(id)
    return { ...part, id }
  })
}
