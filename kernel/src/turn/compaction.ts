// The kernel decides when to compact and checks the result. The compactor decides what.
import type { SessionContext } from "../contracts/context.ts"
import type { EventData } from "../contracts/events.ts"
import type { Compaction, CompactionInput, Compactor } from "../contracts/slots.ts"
import { Halt, messageOf, TenonError } from "../errors.ts"
import { messageTokens, summaryMessage, sumTokens } from "../log/history.ts"
import { buildRequest, contextTokens, prefixOf } from "../log/request.ts"
import type { SessionState } from "../log/state.ts"
import { makeSessionContext, type SessionFrame } from "../services/context.ts"
import { abortable, childController, haltOf, startTimer } from "../signals.ts"
import { estimateTokens, redact } from "../text.ts"
import { budgetOf, fixedCost } from "./budget.ts"
import { isPrompt, planCut } from "./cut.ts"

const MOST_FAILURES = 3
/** With less of the window than this free under the threshold, the next step would compact again. */
const LEAST_GAIN = 0.02
const DEFAULT_TIMEOUT_SECONDS = 60
/** A compaction that leaves less of the window than this for the answer is of no use. */
const LEAST_FREE_TOKENS = 256

export const canCompact = ({ instance, log: { state } }: SessionFrame): boolean =>
  instance.slots.compactor !== undefined &&
  (state.groups.length > 1 || state.groups[0]?.messages[0]?.role === "assistant")

/** Runs before every request. A failure here is logged, and the request is sent as it is. */
export async function compactIfDue(frame: SessionFrame): Promise<void> {
  const { state } = frame.log
  const { window, threshold } = budgetOf(frame)
  if (contextTokens(state) <= threshold) return
  const fixed = fixedCost(frame)
  if (fixed.tokens > window - LEAST_FREE_TOKENS) {
    const problem = `Instructions, tools and skills alone take about ${fixed.tokens} tokens of a window of ${window}.`
    throw new TenonError("overflow", `${problem} The largest is ${fixed.largest}. Shorten it, or use a larger model.`)
  }
  const failing = state.failures.thisTurn || state.failures.count >= MOST_FAILURES
  if (!canCompact(frame) || failing || state.fruitless >= mostFruitless(frame)) return
  await compact(frame, "threshold").catch((error) => {
    if (error instanceof Halt || (error instanceof TenonError && error.code === "storage")) throw error
  })
}

export async function compact(
  frame: SessionFrame,
  trigger: CompactionInput["trigger"],
  focus?: string,
): Promise<{ tokensBefore: number; tokensAfter: number }> {
  const { instance, log } = frame
  const { state } = log
  const { compactor } = instance.slots
  if (!compactor) throw new TenonError("config", "Nothing can compact: no plugin fills compactor.")
  if (trigger === "manual" && state.groups.length < 2)
    throw new TenonError("invalid", "There is nothing to compact yet.")
  const plugin = instance.fillerOf("compactor")
  const { window, threshold } = budgetOf(frame)
  const groups = [...state.groups]
  const tokensBefore = contextTokens(state)
  const files = { read: [...state.files.read], modified: [...state.files.modified] }
  const fileList = listFiles(files, Math.min(4000, window / 16))
  // A copy, so that a compactor cannot change the history by changing its input.
  const input: CompactionInput = structuredClone({
    groups,
    ...planCut(frame, trigger, estimateTokens(fileList)),
    previous: state.compaction && { summary: state.compaction.summary, details: state.compaction.details },
    contextWindow: window,
    request: buildRequest(state),
    requestTokens: tokensBefore,
    trigger,
    focus: focus?.trim() || undefined,
  })
  await log.append("compaction.started", { trigger, focus: input.focus })
  let result: EventData<"compaction.completed">
  try {
    const { summary, keepFrom, details } = checked(await runWatched(frame, plugin, compactor, input), groups.length)
    const keepFromSeq = groups[keepFrom]?.seq ?? (groups.at(-1)?.seq ?? 0) + 1
    const tokensAfter = tokensWith(state, { summary, fileList, keepFromSeq })
    if (tokensAfter > window - LEAST_FREE_TOKENS) {
      const problem = `its result takes about ${tokensAfter} tokens of a window of ${window}.`
      const [own, kept] = [estimateTokens(summary), sumTokens(groups.slice(keepFrom))]
      const parts = `The summary takes ${own} (summaryTokens was ${input.summaryTokens}), and the kept groups ${kept}.`
      throw new TenonError("overflow", `${problem} ${parts} The largest fixed part is ${fixedCost(frame).largest}.`)
    }
    const stillOver = tokensAfter > threshold - window * LEAST_GAIN
    const sizes = { tokensBefore, tokensAfter, stillOver, threshold }
    result = { trigger, compactor: plugin, summary, details, keepFromSeq, files, fileList, ...sizes }
  } catch (cause) {
    const halt = frame.signal.aborted ? haltOf(frame.signal) : cause instanceof Halt ? cause : undefined
    const message = redact(`Plugin "${plugin}" failed to compact: ${messageOf(cause)}`, instance.secrets)
    const code = cause instanceof TenonError && cause.code !== "internal" ? cause.code : "plugin"
    const error = halt ? { code: "interrupted", message: halt.message } : { code, message }
    await log.append("compaction.failed", { trigger, error })
    throw halt ?? new TenonError(code, message, { cause })
  }
  await log.append("compaction.completed", result)
  if (result.stillOver) await warnStillFull(frame)
  const newest = groups.at(-1)
  if (trigger !== "manual" && newest && isPrompt(newest) && newest.seq < result.keepFromSeq) {
    const message = `Your message (about ${newest.tokens} tokens) was compacted too, so the model may not see all of it.`
    await log.append("notice", { level: "warning", message, remedy: "Put long text in a file, and name the file." })
  }
  return { tokensBefore, tokensAfter: result.tokensAfter }
}

/** One large message can spoil a compaction or two. Where the fixed parts leave no room, one try shows it. */
function mostFruitless(frame: SessionFrame): number {
  const { window, threshold } = budgetOf(frame)
  return fixedCost(frame).tokens > threshold - window / 8 ? 1 : 3
}

/** Speaks once, when compacting at the threshold stops. An overflow still compacts. */
export async function warnStillFull(frame: SessionFrame): Promise<void> {
  if (frame.log.state.fruitless !== mostFruitless(frame)) return
  const fixed = fixedCost(frame)
  const left = frame.log.state.compaction
  const [cause, remedy] =
    left?.stillOver && fixed.tokens < left.tokensAfter / 2
      ? [
          `Plugin "${left.compactor}" left about ${left.tokensAfter} tokens.`,
          "Use another compactor, or a larger model.",
        ]
      : [`The largest fixed part is ${fixed.largest}.`, "Shorten it, or use a larger model."]
  const message = `The context is still nearly full after compacting. ${cause}`
  await frame.log.append("notice", { level: "warning", message, remedy })
}

function checked(result: Compaction | undefined, groups: number): Compaction {
  if (typeof result?.summary !== "string" || result.summary.trim() === "") {
    throw new Error("its summary is empty. It must return { summary, keepFrom }.")
  }
  if (!Number.isInteger(result.keepFrom) || result.keepFrom < 1 || result.keepFrom > groups) {
    throw new Error(`its keepFrom is ${result.keepFrom}, but must be a whole number from 1 to ${groups}.`)
  }
  // It is stored as JSON, and a cycle in it is the compactor's fault.
  JSON.stringify(result.details)
  return result
}

function tokensWith(state: SessionState, cut: Parameters<typeof summaryMessage>[1]): number {
  const { prompt, instructions, tools } = prefixOf(state).tokens
  const tail = state.groups.filter(({ seq }) => seq >= cut.keepFromSeq)
  return prompt + instructions + tools + messageTokens(summaryMessage(state, cut)) + sumTokens(tail)
}

/** The clock stops during the compactor's model calls, which have an idle timer of their own. */
async function runWatched(
  frame: SessionFrame,
  plugin: string,
  compactor: Compactor,
  input: CompactionInput,
): Promise<Compaction> {
  const seconds = frame.instance.config.compaction?.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS
  using controller = childController(frame.signal)
  let calls = 0
  const expire = (): void => {
    if (calls === 0) controller.abort(new Error(`it gave no answer in ${seconds} s (compaction.timeoutSeconds).`))
  }
  const timer = startTimer(seconds * 1000, expire)
  const context = makeSessionContext({ ...frame, signal: controller.signal, safePoint: undefined }, plugin)
  const complete: SessionContext["session"]["complete"] = (request) => {
    calls += 1
    return context.session.complete(request).finally(() => {
      calls -= 1
      if (!controller.signal.aborted) timer.refresh()
    })
  }
  const work = (async () => compactor.compact(input, { ...context, session: { ...context.session, complete } }))()
  return await abortable(work, controller.signal).finally(() => {
    clearTimeout(timer)
    // Ends any model call that the compactor left running.
    controller.abort(new Halt("interrupted"))
  })
}

/** The most recent paths that fit, and a count of the others. */
function listFiles(files: Readonly<Record<"read" | "modified", readonly string[]>>, characters: number): string {
  const line = (title: string, paths: readonly string[]): string[] => {
    let left = characters / 2
    const shown = paths.toReversed().filter((path) => {
      left -= path.length + 2
      return left >= 0
    })
    const more = paths.length > shown.length ? [`and ${paths.length - shown.length} more`] : []
    return paths.length > 0 ? [`${title}: ${[...shown, ...more].join(", ")}`] : []
  }
  return [...line("Files modified", files.modified), ...line("Files read", files.read)].join("\n")
}
