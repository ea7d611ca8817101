// One turn: take queued input, get an answer, run its calls, and repeat until the model stops.
import type { TurnOutcome } from "../contracts/context.ts"
import type { EventData } from "../contracts/events.ts"
import { textOf } from "../contracts/messages.ts"
import { blame, describeError, Halt, messageOf, TenonError } from "../errors.ts"
import { makeSessionContext, type SessionFrame } from "../services/context.ts"
import { abortable, haltOf } from "../signals.ts"
import { redact } from "../text.ts"
import { nextAnswer } from "./answer.ts"
import { takeCommand } from "./commands.ts"
import { configure, tellDiagnostics } from "./configure.ts"
import { abandonRound, settleCalls } from "./tool-calls.ts"

type Input = EventData<"input.queued">
type Ending = EventData<"turn.finished">

const MOST_CUT_ANSWERS = 3
const MOST_PAUSES = 20
const HOOK_GRACE_MS = 2000

/** `first` is the prompt that opens the turn. With none, an unfinished turn goes on. */
export async function runTurn(frame: SessionFrame, first: Input | undefined): Promise<TurnOutcome> {
  const { log, instance, signal } = frame
  await log.append("turn.started", { resumed: first === undefined })
  const said = { text: "" }
  let ending: Ending
  try {
    ending = { reason: await rounds(frame, first, said) }
  } catch (error) {
    const halt = signal.aborted ? haltOf(signal) : error instanceof Halt ? error : undefined
    const { code, message } = describeError(error)
    ending = halt
      ? { reason: halt.why === "parked" ? "parked" : "interrupted" }
      : { reason: "failed", error: { code, message: redact(message, instance.secrets) } }
    // After parking or closing the calls stay open, and go to the policy again on resume.
    if (halt?.why === "interrupted") await abandonRound(frame, "Not run: the user interrupted the turn.")
  }
  for (const { plugin, value } of instance.catalog.contributions) {
    if (!value.hooks?.turnEnd) continue
    const hook = blame(plugin, "at the turn's end", () =>
      value.hooks?.turnEnd?.(ending, makeSessionContext(frame, plugin)),
    )
    await abortable(hook, signal, HOOK_GRACE_MS).catch((error) => {
      if (!(error instanceof Halt)) instance.report({ level: "warning", plugin, message: messageOf(error) })
    })
  }
  await tellDiagnostics(frame)
  await log.append("turn.finished", ending)
  await log.flush()
  return { ...ending, text: said.text }
}

async function rounds(frame: SessionFrame, first: Input | undefined, said: { text: string }): Promise<string> {
  const { log, instance, signal } = frame
  await settleCalls(frame)
  try {
    await configure(frame)
    for (const { plugin, value } of instance.catalog.contributions) {
      if (!value.hooks?.turnStart) continue
      await abortable(
        blame(plugin, "at the turn's start", () => value.hooks?.turnStart?.(makeSessionContext(frame, plugin))),
        signal,
      )
    }
  } finally {
    // Even if the turn cannot begin, its prompt must not stay queued and start the next.
    if (first) await deliver(frame, first)
  }

  const last = log.state.groups.at(-1)?.messages.at(-1)
  // The process may have died with the answer stored, and only the turn's end still to write.
  if (!first && last?.role === "assistant") said.text = textOf(last.content)
  let due = first !== undefined || (last !== undefined && last.role !== "assistant")
  let [cut, pauses] = [0, 0]
  for (let round = 0; ; round++) {
    signal.throwIfAborted()
    const limited = round >= (instance.config.maxRounds ?? Number.POSITIVE_INFINITY)
    if (limited) return due ? "max_rounds" : "done"
    if (await takeSteering(frame)) due = true
    if (!due) return "done"

    const { content, stop } = await nextAnswer(frame)
    said.text = textOf(content)
    const calling = log.state.round !== undefined
    await settleCalls(frame)
    cut = stop === "length" ? cut + 1 : 0
    pauses = stop === "pause" ? pauses + 1 : 0
    if (stop === "refusal") throw new TenonError("model", "The provider refused to go on with this answer.")
    if (cut >= MOST_CUT_ANSWERS)
      throw new TenonError("model", `${cut} answers in a row hit the output limit. Ask for less at once.`)
    due = calling || (stop === "pause" && pauses < MOST_PAUSES)
    if (due) continue
    const problem = stop === "length" ? "was cut off at the output limit" : said.text.trim() === "" && "is empty"
    if (problem) await log.append("notice", { level: "warning", message: `The model's answer ${problem}.` })
  }
}

/** Takes what was steered in, in order. True if there is a new message for the model. */
async function takeSteering(frame: SessionFrame): Promise<boolean> {
  let delivered = false
  for (;;) {
    frame.signal.throwIfAborted()
    const input = frame.log.state.queue.find(({ delivery }) => delivery === "steer")
    if (!input) return delivered
    if (input.command === undefined) delivered = (await deliver(frame, input)) || delivered
    else await takeCommand({ ...frame, safePoint: "round" }, input.id, input.command, input.text)
  }
}

function deliver({ log }: SessionFrame, { id, text, images = [] }: Input): Promise<boolean> {
  const content = [{ type: "text" as const, text }, ...images]
  return log.appendIf(({ queue }) => queue.some((input) => input.id === id), "user.message", { input: id, content })
}
