// Refusals that a lower output limit mends.

/** With less room than this for the answer, it is better to compact. */
const LEAST_OUTPUT_TOKENS = 256

const MODEL_LIMITS = [
  /max_tokens: \d+ > (\d+), which is the maximum/,
  /supports at most (\d+) (?:completion|output) tokens/,
  /valid range of max_tokens is \[\d+, (\d+)\]/,
  /max_(?:completion_|output_)?tokens.{0,40}less than or equal to `?(\d+)/,
]
const SHARES_WINDOW =
  /`?max_tokens`? exceed context limit|requested \d+ output tokens|in the (completion|output)\)|max_completion_tokens' is too large/

function numberIn(text: string, ...patterns: readonly RegExp[]): number | undefined {
  const found = patterns.map((pattern) => pattern.exec(text)?.[1]).find(Boolean)
  return found === undefined ? undefined : Number(found)
}

/** The most that the model can ever write, if the refusal names it. */
export const modelLimitIn = (signal: string): number | undefined => numberIn(signal, ...MODEL_LIMITS)

/** A lower limit to try, if the input fits the window and only the answer does not. */
export function limitThatFits(signal: string, asked: number): number | undefined {
  if (!SHARES_WINDOW.test(signal)) return undefined
  const window = numberIn(signal, /\d \+ \d+ > (\d+)/, /maximum context length is (\d+)/)
  const total = numberIn(signal, /requested (?:about )?(\d+) tokens/)
  const output = numberIn(signal, /(\d+) in the (?:completion|output)/)
  const input = total && output ? total - output : numberIn(signal, /(\d+) \+ \d+ >/, /(\d+) input tokens/)
  const room = window && input ? window - input : Number.POSITIVE_INFINITY
  // vLLM stops counting once the sum is over, and says "at least".
  const exact = room < asked && !signal.includes("at least")
  const limit = exact ? room : Math.min(room, Math.floor(asked / 2))
  return limit >= LEAST_OUTPUT_TOKENS ? limit : undefined
}
