import type { ModelInfo, Prices } from "@tenon/sdk"

export const MODELS = [
  "claude-sonnet-5-5",
  "claude-opus-5-5",
  "claude-haiku-5-5",
  "claude-sonnet-5-6",
  "claude-opus-5-6",
  "claude-fable-5-2",
]

interface Family extends ModelInfo {
  readonly ids: RegExp
  /** With a token `budget`, `adaptive` when asked to, or `always`. */
  readonly thinks: "budget" | "adaptive" | "always"
}

const FAMILIES: readonly Family[] = [
  {
    ids: /^claude-(opus|sonnet|haiku|fable|mythos)-5(-\d)?$/,
    contextWindow: 1_000_000,
    maxOutputTokens: 128_000,
    thinks: "always",
  },
  { ids: /^claude-opus-4-[678]$/, contextWindow: 1_000_000, maxOutputTokens: 128_000, thinks: "adaptive" },
  { ids: /^claude-sonnet-4-6$/, contextWindow: 1_000_000, maxOutputTokens: 64_000, thinks: "adaptive" },
  { ids: /^claude-(opus|sonnet|haiku)-4-5$/, contextWindow: 200_000, maxOutputTokens: 64_000, thinks: "budget" },
]

const priced = (input: number, output: number, cacheRead = input / 10): Prices => ({
  input,
  output,
  cacheRead,
  cacheWrite: input * 1.25,
})

/** Only flat, published prices. A model that is missing here shows tokens and no cost. */
const PRICES: readonly (readonly [RegExp, Prices])[] = [
  [/^claude-opus-5-5$/, priced(4, 20, 0.2)],
  [/^claude-sonnet-5(-5)?$/, priced(2, 10)],
  [/^claude-opus-(5|4-[5-8])$/, priced(5, 25)],
  [/^claude-sonnet-4-[56]$/, priced(3, 15)],
  [/^claude-haiku-4-5$/, priced(1, 5)],
]

const undated = (model: string): string => model.replace(/-(\d{8}|latest)$/, "")

export const familyOf = (model: string): Family | undefined => FAMILIES.find(({ ids }) => ids.test(undated(model)))

export function describeModel(model: string): ModelInfo {
  const family = familyOf(model)
  if (!family) return { contextWindow: 128_000, maxOutputTokens: 16_384, guessed: true }
  const { contextWindow, maxOutputTokens } = family
  const prices = PRICES.find(([ids]) => ids.test(undated(model)))?.[1]
  return { contextWindow, maxOutputTokens, prices, deferredTools: true }
}
