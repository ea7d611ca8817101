import type { ModelInfo, Prices } from "@tenon/sdk"

export const MODELS = ["gpt-6.2-sol", "gpt-6.2-astra", "gpt-6.1-terra", "gpt-6-luna", "gpt-5.5", "gpt-5.4"]

interface Family extends ModelInfo {
  readonly ids: RegExp
  readonly reasons: boolean
}

/** GPT-5 takes no more input than this. Later models do, but at twice the price for the whole request. */
const LARGE = { contextWindow: 272_000, maxOutputTokens: 128_000, reasons: true }

const FAMILIES: readonly Family[] = [
  { ids: /^gpt-(5\.[456]|6(\.\d)?)(-(astra|sol|terra|luna|pro|mini))?$/, ...LARGE, deferredTools: true },
  { ids: /^gpt-5(\.\d)?(-(mini|nano|pro|codex|codex-max))?$/, ...LARGE },
  { ids: /^o(1|3|3-mini|3-pro|4-mini)$/, contextWindow: 200_000, maxOutputTokens: 100_000, reasons: true },
  { ids: /^gpt-4\.1(-mini|-nano)?$/, contextWindow: 1_047_576, maxOutputTokens: 32_768, reasons: false },
  { ids: /^gpt-4o(-mini)?$/, contextWindow: 128_000, maxOutputTokens: 16_384, reasons: false },
]

/** Only prices that are published in full. A model that is missing here shows tokens and no cost. */
const PRICES = new Map<string, Prices>([
  ["gpt-5.5", { input: 5, output: 30, cacheRead: 0.5 }],
  ["gpt-5.4", { input: 2.5, output: 15, cacheRead: 0.25 }],
  ["gpt-5.2", { input: 1.75, output: 14, cacheRead: 0.175 }],
  ["gpt-5.1", { input: 1.25, output: 10, cacheRead: 0.125 }],
  ["gpt-5", { input: 1.25, output: 10, cacheRead: 0.125 }],
  ["gpt-5-mini", { input: 0.25, output: 2, cacheRead: 0.025 }],
  ["gpt-4.1", { input: 2, output: 8, cacheRead: 0.5 }],
])

const undated = (model: string): string => model.replace(/-\d{4}-\d\d-\d\d$/, "")

export const familyOf = (model: string): Family | undefined => FAMILIES.find(({ ids }) => ids.test(undated(model)))

export function describeModel(model: string): ModelInfo {
  const family = familyOf(model)
  if (!family) return { contextWindow: 128_000, maxOutputTokens: 16_384, guessed: true }
  const { contextWindow, maxOutputTokens, deferredTools = false } = family
  return {
    contextWindow,
    maxOutputTokens,
    prices: PRICES.get(undated(model)),
    deferredTools,
  }
}
