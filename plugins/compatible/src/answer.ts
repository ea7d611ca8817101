// Reads a Chat Completions stream.
import {
  type AnswerContent,
  type Context,
  ModelError,
  type ModelEvent,
  type StopReason,
  type Usage,
  type WireRequest,
} from "@tenon/sdk"
import { addPiece, finishedCalls, isWholeJson, type OpenCall } from "./calls.ts"
import { Chunk, type Detail } from "./chunk.ts"
import { emptyAnswerError, warnIfTruncated } from "./silent-overflow.ts"

const STOPS: Readonly<Record<string, StopReason>> = {
  length: "length",
  model_length: "length",
  content_filter: "refusal",
}

function usageOf(counts: Chunk["usage"]): Usage {
  const details = counts?.prompt_tokens_details
  const [cacheRead, cacheWrite] = [details?.cached_tokens ?? 0, details?.cache_write_tokens ?? 0]
  const input = Math.max(0, (counts?.prompt_tokens ?? 0) - cacheRead - cacheWrite)
  return { input, output: counts?.completion_tokens ?? 0, cacheRead, cacheWrite }
}

/** OpenRouter streams a block of reasoning in pieces, and wants it back whole. */
function addDetail(details: Detail[], piece: Detail): void {
  const last = details.at(-1)
  const field = piece.type === "reasoning.text" ? "text" : piece.type === "reasoning.summary" ? "summary" : undefined
  if (!field || !last || last.type !== piece.type || last.index !== piece.index || last.signature) {
    details.push(piece)
    return
  }
  const given = Object.entries(piece).filter(([, value]) => value)
  Object.assign(last, Object.fromEntries(given), { [field]: (last[field] ?? "") + (piece[field] ?? "") })
}

export async function* readAnswer(
  stream: AsyncIterable<unknown>,
  request: WireRequest,
  context: Context,
): AsyncGenerator<ModelEvent> {
  const calls: OpenCall[] = []
  const details: Detail[] = []
  let [text, reasoning, finish] = ["", "", ""]
  let [heard, refused, echo] = [false, false, false]
  let counts: Chunk["usage"]
  for await (const raw of stream) {
    const chunk = Chunk.safeParse(raw).data
    if (!chunk) throw new ModelError("transient", "The server sent a chunk that is not in the Chat Completions format.")
    heard = true
    counts = chunk.usage ?? counts
    const { delta, finish_reason } = chunk.choices?.[0] ?? {}
    finish = finish_reason || finish
    if (!delta) continue
    const [thought, said] = [delta.reasoning_content || delta.reasoning, delta.content || delta.refusal]
    echo ||= typeof delta.reasoning_content === "string"
    refused ||= Boolean(delta.refusal)
    reasoning += thought ?? ""
    text += said ?? ""
    if (thought) yield { type: "reasoning", text: thought }
    if (said) yield { type: "text", text: said }
    for (const piece of delta.reasoning_details ?? []) {
      addDetail(details, piece)
      yield { type: "progress" }
    }
    for (const piece of delta.tool_calls ?? []) {
      const name = addPiece(calls, piece)
      yield name ? { type: "call", name } : { type: "progress" }
    }
  }
  if (!heard) throw emptyAnswerError(request)
  if (finish === "error") throw new ModelError("transient", "The server ended the answer with an error.")
  if (!finish) return
  const usage = usageOf(counts)
  warnIfTruncated(request, usage, context)
  const native = { reasoning_content: echo ? reasoning : undefined, reasoning_details: details[0] && details }
  const made = finishedCalls(calls)
  const content: AnswerContent = [
    ...(reasoning || echo || details[0] ? [{ type: "reasoning" as const, text: reasoning, native }] : []),
    ...(text ? [{ type: "text" as const, text }] : []),
    ...made,
  ]
  // Some servers say `tool_calls` even when the limit cut the last call.
  const cut = usage.output >= request.maxOutputTokens && !isWholeJson(made.at(-1)?.arguments ?? "{}")
  yield { type: "done", content, usage, stop: refused ? "refusal" : cut ? "length" : (STOPS[finish] ?? "end") }
}
