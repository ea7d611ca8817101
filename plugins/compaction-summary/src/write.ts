// Gets one summary from the model: on the cached prefix where that fits, and piece by piece where not.
import {
  type CompactionInput,
  clipTokens,
  estimateTokens,
  type Group,
  type Message,
  type ModelAnswer,
  ModelError,
  messageTokens,
  type SessionContext,
  textOf,
} from "@tenon/sdk"
import { piecePrompt, SHORTEN_TASK, SYSTEM, withRules } from "./prompts.ts"
import { pieceLength, transcriptOf } from "./transcript.ts"

export interface Job {
  readonly task: string
  readonly earlier?: string
  readonly groups: readonly Group[]
  /** The most that the summary may take. */
  readonly tokens: number
}

const MOST_WORDS = 1500
const LEAST_TOKENS = 30
/** Generous, because summaries are full of paths, and models overshoot. */
const TOKENS_A_WORD = 2.5
const MOST_OUTPUT_TOKENS = 32_000
const AMPLE_OUTPUT_TOKENS = 8000
const LEAST_WINDOW = 2000
const MOST_HALVINGS = 5
/** History that would take more pieces than this has its calls and results clipped. */
const MANY_PIECES = 8
const CLIPPED_CHARACTERS = 1000

const userMessage = (text: string): Message => ({
  role: "user",
  content: [{ type: "text", text: text.toWellFormed() }],
})
const isOverflow = (error: unknown): boolean => error instanceof ModelError && error.kind === "overflow"

export async function write(job: Job, input: CompactionInput, context: SessionContext): Promise<string> {
  const tokens = Math.max(LEAST_TOKENS, job.tokens)
  const writable = Math.min(tokens, context.registry.model().maxOutputTokens)
  const words = Math.min(MOST_WORDS, Math.floor(writable / TOKENS_A_WORD))
  const instruction = withRules(job.task, words)
  const cached = input.trigger === "overflow" ? "refused" : await onPrefix(instruction, words, input, context)
  // A refusal shows that the window is smaller than the request, whatever was configured.
  const known = cached === "refused" ? Math.max(2 * LEAST_WINDOW, input.requestTokens) : Number.POSITIVE_INFINITY
  const window = Math.min(input.contextWindow, known)
  let summary = typeof cached === "object" ? summaryIn(cached) : await inPieces(job, words, window, context)
  if (estimateTokens(summary) > tokens) {
    const shorten = { task: SHORTEN_TASK, earlier: summary, groups: [], tokens }
    summary = await inPieces(shorten, Math.ceil(words * 0.7), window, context)
  }
  return clipTokens(summary, tokens)
}

/** Extends the session's own request: all of it, or else its part before the cut. */
async function onPrefix(
  instruction: string,
  words: number,
  { request, requestTokens, contextWindow, groups, keepFrom }: CompactionInput,
  { session }: SessionContext,
): Promise<ModelAnswer | "refused" | "unusable"> {
  const question = userMessage(instruction)
  for (const dropped of [[], groups.slice(keepFrom)]) {
    const size = dropped.reduce((rest, { tokens }) => rest - tokens, requestTokens) + messageTokens(question)
    // The newest group's size is only an estimate, where the rest was reported.
    const doubt = contextWindow * 0.02 + (dropped.length === 0 ? (groups.at(-1)?.tokens ?? 0) * 0.3 : 0)
    const room = Math.floor((contextWindow - size - doubt) * 0.9)
    if (room < Math.max(words * TOKENS_A_WORD * 1.5, contextWindow / 32)) continue
    const count = request.messages.length - dropped.flatMap(({ messages }) => messages).length
    try {
      const answer = await session.complete({
        ...request,
        messages: [...request.messages.slice(0, count), question],
        toolChoice: "none",
        maxOutputTokens: Math.min(MOST_OUTPUT_TOKENS, room),
      })
      // A model that reasons can use up the little room that a full request leaves. The pieces leave more.
      if (answer.stop === "length" && room < Math.min(AMPLE_OUTPUT_TOKENS, contextWindow / 4)) return "unusable"
      // Not every provider holds the model to the tool choice, and what comes with a call is no summary.
      return answer.content.some(({ type }) => type === "tool_call") ? "unusable" : answer
    } catch (error) {
      if (isOverflow(error)) return "refused"
      throw error
    }
  }
  return "unusable"
}

/** Each piece is sent with the summary so far. When the provider refuses one, the pieces are halved. */
async function inPieces(job: Job, words: number, fullWindow: number, { session }: SessionContext): Promise<string> {
  const size = job.groups.reduce((sum, { tokens }) => sum + tokens, 0)
  const long = size > (MANY_PIECES * fullWindow) / 2
  let rest = transcriptOf(job.groups, long ? CLIPPED_CHARACTERS : Number.POSITIVE_INFINITY)
  let summary = job.earlier ?? ""
  for (let window = fullWindow, halvings = 0; ; ) {
    const maxOutputTokens = Math.floor(Math.min(MOST_OUTPUT_TOKENS, window / 4))
    const instruction = withRules(job.task, Math.min(words, Math.floor(maxOutputTokens / TOKENS_A_WORD / 1.5)))
    // The margin covers the error of the estimate.
    const room = (window - maxOutputTokens) * 0.75 - estimateTokens(SYSTEM + instruction)
    const earlier = clipTokens(summary, rest === "" ? room : room * 0.7)
    const length = pieceLength(rest, Math.max(100, room - estimateTokens(earlier)))
    const messages = [userMessage(piecePrompt(earlier, rest.slice(0, length), instruction))]
    try {
      summary = summaryIn(await session.complete({ system: SYSTEM, messages, maxOutputTokens }))
    } catch (error) {
      if (!isOverflow(error) || halvings >= MOST_HALVINGS || window / 2 < LEAST_WINDOW) throw error
      window /= 2
      halvings += 1
      continue
    }
    rest = rest.slice(length)
    if (rest.trim() === "") return summary
  }
}

function summaryIn({ content, stop }: ModelAnswer): string {
  if (stop === "length") throw new Error("the model's summary was cut off at the output limit.")
  if (stop !== "end") throw new Error(`the model did not finish the summary (${stop}).`)
  if (content.some(({ type }) => type === "tool_call")) throw new Error("the model called a tool and wrote no summary.")
  const summary = textOf(content).trim()
  const withoutHeadings = summary.replace(/^[#* \t]*(goal|constraints|decisions|progress|next steps)\b/gim, "")
  if (!/[\p{L}\p{N}]/u.test(withoutHeadings)) throw new Error("the model's summary is empty.")
  return summary
}
