// Tells overflow, rate limits, spent quota and mistakes apart, and names the remedy.
import { ModelError } from "@tenon/kernel"
import type { Target } from "./endpoint.ts"
import { type Failure, quote, retryAfterMs } from "./failure.ts"

const anyOf = (...patterns: readonly string[]): RegExp => new RegExp(patterns.join("|"), "i")

const QUOTA = anyOf(
  "insufficient_quota",
  "spend_limit_reached",
  "billing_error",
  "billing_hard_limit",
  "credit balance is too low",
)
const ABOVE_ACCOUNT_LIMIT = /request too large for .*tokens per min/i
const RATE_LIMIT = anyOf("too many tokens(, please wait| per| processed)", "rate[ _]limit", "throttl")
const OVERFLOW = anyOf(
  "context_length_exceeded",
  "context_window_exceeded",
  "exceed_context_size_error",
  "prompt (is )?too long",
  "input is too long",
  "exceeds? (the )?(available )?context (window|size|limit)",
  "maximum context length is",
  "input tokens exceed the configured limit",
  "greater than the context length",
  "trying to keep the first \\d+ tokens",
  "context size has been exceeded",
  "exceeds the maximum allowed input length",
  "input token count.* exceeds the maximum",
)
/** What marks an error inside a stream, which has no status, as one that would come again. */
const LASTING = anyOf("invalid_", "authentication_error", "permission_error", "not_found", "_policy", "content_filter")

export const isRateLimit = ({ status, signal }: Failure): boolean => status === 429 || RATE_LIMIT.test(signal)

export const isTooLarge = (failure: Failure): boolean =>
  (failure.status === 413 || failure.signal.includes("request_too_large")) &&
  !isRateLimit(failure) &&
  !ABOVE_ACCOUNT_LIMIT.test(failure.signal)

export const isOverflow = (failure: Failure): boolean => !isRateLimit(failure) && OVERFLOW.test(failure.signal)

function isTransient(failure: Failure): boolean {
  const { status, headers, signal } = failure
  const told = headers?.get("x-should-retry")
  if (told === "true" || told === "false") return told === "true"
  if (status === 401 || status === 403) return false
  if (isRateLimit(failure)) return true
  return status === undefined ? !LASTING.test(signal) : status === 408 || status === 409 || status >= 500
}

function remedyFor({ status = 0, signal }: Failure, { name, endpoint, urlSource }: Target, model: string): string {
  const { key, keyVariable = `a variable that providers.${name}.apiKeyEnv names` } = endpoint
  if (status === 401 || signal.includes("authentication_error"))
    return key ? `Check the key in ${keyVariable}.` : `Put a key in ${keyVariable}.`
  if (status === 403) return `Check that the key in ${keyVariable} may use ${model}.`
  if (status === 404 || status === 405) return `Check the model's id (${model}) and ${urlSource} (${endpoint.url}).`
  if (status >= 300 && status < 400) return `Redirects are not followed: set ${urlSource} to the final address.`
  if (/'tools': array too long/.test(signal)) return "Use a profile with fewer tools, or pin fewer."
  if (/does not support tools|enable-auto-tool-choice|--jinja/.test(signal))
    return "Use a model and server with tool calling, or --profile chat."
  return ""
}

export function classify(failure: Failure, target: Target, model: string): ModelError {
  const { name, endpoint, urlSource } = target
  const { status, signal } = failure
  const words = quote(failure.message, endpoint).replace(/[^.!?]$/, "$&.")
  if (!failure.answered) {
    if (/certificate/i.test(signal))
      return new ModelError(
        "fatal",
        `${endpoint.url} is not trusted: ${words} Name its authority's file in NODE_EXTRA_CA_CERTS.`,
      )
    const server = `${name} (${endpoint.url})`
    if (/JSON/.test(signal)) return new ModelError("transient", `${server} sent an event that is not JSON.`)
    // After its first sentence, the runtime gives advice for programmers.
    const reason = words.replace(/(?<=\.) .*/, "")
    const unreachable = /refused|unable to connect|ENOTFOUND|getaddrinfo/i.test(signal)
    const remedy = unreachable ? ` Check the network, that the server is running, and ${urlSource}.` : ""
    return new ModelError("transient", `The connection to ${server} failed: ${reason}${remedy}`)
  }
  const said = `${name} answered ${status ?? "with an error"}${words ? `: ${words}` : "."}`
  if (status === 402 || QUOTA.test(signal))
    return new ModelError(
      "fatal",
      `${said} The account's quota is spent: add credit, raise its limit or use another provider.`,
    )
  if (ABOVE_ACCOUNT_LIMIT.test(signal)) {
    const remedy = "Run /compact, pass a smaller --context-window, or raise the account's limit."
    return new ModelError(
      "fatal",
      `${said} One request is above the account's limit, so waiting will not help. ${remedy}`,
    )
  }
  if (isOverflow(failure) || isTooLarge(failure)) return new ModelError("overflow", said)
  if (isTransient(failure)) return new ModelError("transient", said, { retryAfterMs: retryAfterMs(failure.headers) })
  return new ModelError("fatal", `${said} ${remedyFor(failure, target, model)}`.trim())
}
