// The kernel decides when to compact and checks the result. The compactor decides what.
import type { SessionContext } from "../contracts/context.ts"
import type { Compaction, CompactionInput, Compactor, Group } from "../contracts/slots.ts"
import { blame, describeError, Halt, messageOf, TenonError } from "../errors.ts"
import { messageTokens, summaryMessage, sumTokens } from "../log/history.ts"
import { buildRequest, contextTokens, prefixOf } from "../log/request.ts"
import type { SessionState } from "../log/state.ts"
import { makeSessionContext, type SessionFrame } from "../services/context.ts"
import { abortable, childController } from "../signals.ts"
import { estimateTokens } from "../text.ts"
import { budgetOf, fixedCost } from "./budget.ts"

const MOST_SUMMARY_TOKENS = 12_000
const MOST_FRUITLESS = 3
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
  if (!canCompact(frame) || state.fruitless.thisTurn || state.fruitless.count >= MOST_FRUITLESS) return
  await compact(frame, "threshold").catch((error) => {
    if (error instanceof Halt) throw error
  })
}

export async function compact(
  frame: SessionFrame,
  trigger: CompactionInput["trigger"],
  focus?: string,
): Promise<{ tokensBefore: number; tokensAfter: number }> {
  const { instance, log } = frame
  const { compactor } = instance.slots
  if (!compactor) throw new TenonError("config", "Nothing can compact: no plugin fills compactor.")
  if (!canCompact(frame)) throw new TenonError("invalid", "There is nothing to compact yet.")
  const plugin = instance.fillerOf("compactor")
  const { state } = log
  const { window, threshold, keep } = budgetOf(frame)
  const groups = [...state.groups]
  const tokensBefore = contextTokens(state)
  const files = { read: [...state.files.read], modified: [...state.files.modified] }
  const fileList = listFiles(files, Math.min(4000, window / 16))
  const fixed = fixedCost(frame)
  // The tail and the summary leave part of the room free, or the next round would compact again.
  const room = Math.max(0, threshold - fixed.tokens - estimateTokens(fileList))
  const input: CompactionInput = {
    groups,
    keepFrom: suggestCut(groups, Math.min(keep, room * 0.45), room * 0.65),
    previous: state.compaction && { summary: state.compaction.summary, details: state.compaction.details },
    summaryTokens: Math.max(100, Math.floor(Math.min(MOST_SUMMARY_TOKENS, room * 0.3))),
    contextWindow: window,
    request: buildRequest(state),
    requestTokens: tokensBefore,
    trigger,
    focus: focus?.trim() || undefined,
  }
  await log.append("compaction.started", { trigger })
  try {
    const { summary, keepFrom, details } = await blame(plugin, "to compact", async () =>
      checked(await runWatched(frame, plugin, compactor, { ...input, groups: [...groups] }), groups.length),
    )
    const keepFromSeq = groups[keepFrom]?.seq ?? (groups.at(-1)?.seq ?? 0) + 1
    const tokensAfter = tokensWith(state, { summary, fileList, keepFromSeq })
    if (tokensAfter > window - LEAST_FREE_TOKENS) {
      const problem = `The result of compactor "${plugin}" takes about ${tokensAfter} tokens of a window of ${window}.`
      throw new TenonError("overflow", problem)
    }
    const stillOver = tokensAfter > threshold
    const result = { summary, details, keepFromSeq, files, fileList, tokensBefore, tokensAfter, stillOver }
    await log.append("compaction.completed", { trigger, compactor: plugin, ...result })
    if (stillOver && state.fruitless.count === 1) {
      const message = `The context is still nearly full after compacting. The largest fixed part is ${fixed.largest}.`
      await log.append("notice", {
        level: "warning",
        message,
        remedy: "Shorten it, or use a model with a larger window.",
      })
    }
    return { tokensBefore, tokensAfter }
  } catch (error) {
    const failure = error instanceof Halt ? { code: "interrupted", message: messageOf(error) } : describeError(error)
    await log.append("compaction.failed", { trigger, error: failure })
    throw error
  }
}

/** The longest tail within `keep`. The last group may exceed that, up to `most`. */
function suggestCut(groups: readonly Group[], keep: number, most: number): number {
  let from = groups.length
  for (let tokens = 0; from > 0; from--) {
    tokens += groups[from - 1]?.tokens ?? 0
    if (tokens > (from === groups.length ? most : keep)) return from
  }
  // All of it fits, so the user or the provider asked for this: keep the last turn, or else the last group.
  const turn = groups.findLastIndex(({ messages: [first] }) => first?.role === "user" && first.source === undefined)
  return turn > 0 ? turn : Math.max(1, groups.length - 1)
}

function checked(result: Compaction | undefined, groups: number): Compaction {
  if (typeof result?.summary !== "string" || result.summary.trim() === "") throw new Error("its summary is empty.")
  if (!Number.isInteger(result.keepFrom) || result.keepFrom < 1 || result.keepFrom > groups) {
    throw new Error(`its keepFrom is ${result.keepFrom}, but must be a whole number from 1 to ${groups}.`)
  }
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
  const timer = setTimeout(expire, seconds * 1000)
  const context = makeSessionContext({ ...frame, signal: controller.signal, safePoint: undefined }, plugin)
  const complete: SessionContext["session"]["complete"] = (request) => {
    calls += 1
    return context.session.complete(request).finally(() => {
      calls -= 1
      if (!controller.signal.aborted) timer.refresh()
    })
  }
  const work = (async () => compactor.compact(input, { ...context, session: { ...context.session, complete } }))()
  return await abortable(work, controller.signal).finally(() => clearTimeout(timer))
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
