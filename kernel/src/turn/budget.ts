// How the context window is shared out. Every figure follows from the log and the configuration.
import type { ContextUse } from "../contracts/context.ts"
import { contextTokens, prefixOf } from "../log/request.ts"
import type { SessionFrame } from "../services/context.ts"
import { estimateTokens } from "../text.ts"

const RESERVE_TOKENS = 16_384
const KEEP_TOKENS = 20_000
const OUTPUT_CHARACTERS = 50_000
const LEAST_OUTPUT_CHARACTERS = 1000
/** Stands in until the session's first request is configured. */
const ASSUMED_WINDOW = 128_000

export interface Budget {
  readonly window: number
  readonly threshold: number
  readonly keep: number
  readonly outputLimit: number
}

export function budgetOf({ instance, log }: SessionFrame): Budget {
  const window = log.state.config?.contextWindow ?? instance.config.contextWindow ?? ASSUMED_WINDOW
  const { reserveTokens, keepTokens } = instance.config.compaction ?? {}
  const scaled = (configured: number | undefined, usual: number): number =>
    Math.floor(configured === undefined ? Math.min(usual, window / 4) : Math.min(configured, window / 2))
  const threshold = window - scaled(reserveTokens, RESERVE_TOKENS)
  const { prompt, instructions, tools } = prefixOf(log.state).tokens
  // Where long instructions leave little room, results shrink with it, or each one would need a compaction.
  const usable = Math.min(window, (threshold - prompt - instructions - tools) * 1.6)
  // At four characters a token, one result gets an eighth of that, and a round's results three tenths.
  const share = Math.min(usable / 2, (usable * 1.2) / (log.state.round?.calls.size ?? 1))
  return {
    window,
    threshold,
    keep: scaled(keepTokens, KEEP_TOKENS),
    outputLimit: Math.floor(Math.min(OUTPUT_CHARACTERS, window / 2, Math.max(LEAST_OUTPUT_CHARACTERS, share))),
  }
}

export function contextUse(frame: SessionFrame): ContextUse {
  const { state } = frame.log
  const { window, threshold } = budgetOf(frame)
  const { summary, ...fixed } = prefixOf(state).tokens
  const keptFrom = state.compaction?.keepFromSeq ?? 0
  let [inSummary, inHistory] = [0, 0]
  for (const { content = "", groupSeq } of state.activations.values()) {
    if (groupSeq < keptFrom) inSummary += estimateTokens(content)
    else inHistory += estimateTokens(content)
  }
  const history = Math.max(0, state.historyTokens - inHistory)
  return {
    tokens: contextTokens(state),
    contextWindow: window,
    threshold,
    parts: { ...fixed, skills: inSummary + inHistory, summary: summary - inSummary, history },
    usage: state.usage,
    cost: state.cost,
  }
}

/** What no compaction can remove, and its largest part by name. */
export function fixedCost(frame: SessionFrame): { readonly tokens: number; readonly largest: string } {
  const { state } = frame.log
  const { prompt, instructions, tools, skills } = contextUse(frame).parts
  const parts = [
    { name: "the system prompt", tokens: prompt },
    { name: "the tool list", tokens: tools },
    ...(state.context?.files ?? []).map(({ path, content }) => ({ name: path, tokens: estimateTokens(content) })),
    ...[...state.activations.values()].map(({ id, content = "" }) => ({ name: id, tokens: estimateTokens(content) })),
  ]
  const largest = parts.reduce((a, b) => (b.tokens > a.tokens ? b : a))
  return { tokens: prompt + instructions + tools + skills, largest: `${largest.name} (about ${largest.tokens} tokens)` }
}
