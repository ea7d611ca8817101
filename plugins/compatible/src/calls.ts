// Puts streamed calls together. Servers omit or reuse both `index` and `id`, so neither alone tells calls apart.
import type { ToolCall } from "@tenon/sdk"
import type { CallPiece } from "./chunk.ts"

export interface OpenCall {
  readonly index: number | undefined
  id: string
  name: string
  arguments: string
  extra: unknown
}

export function isWholeJson(text: string): boolean {
  try {
    JSON.parse(text)
    return true
  } catch {
    return false
  }
}

function continued(calls: readonly OpenCall[], { index, id, function: given }: CallPiece): OpenCall | undefined {
  const here = calls.filter((call) => (index ?? call.index) === call.index)
  const call = here.findLast((open) => id && open.id === id) ?? here.at(-1)
  if (!call?.name) return call
  const otherId = id && call.id && id !== call.id
  // Some servers give each piece of one call a new id.
  if (!given?.name) return otherId && isWholeJson(call.arguments) ? undefined : call
  if (otherId || given.name !== call.name) return undefined
  // Some servers repeat the name in every piece. It starts a new call only if the last one is complete.
  const starts = !id || given.arguments?.trimStart().startsWith("{")
  return starts && isWholeJson(call.arguments) ? undefined : call
}

/** Returns the call's name if this piece is the first to give it. */
export function addPiece(calls: OpenCall[], piece: CallPiece): string | undefined {
  let call = continued(calls, piece)
  if (!call) {
    call = { index: piece.index ?? undefined, id: "", name: "", arguments: "", extra: undefined }
    calls.push(call)
  }
  const named = call.name ? undefined : piece.function?.name || undefined
  call.id ||= piece.id ?? ""
  call.name ||= named ?? ""
  call.arguments += piece.function?.arguments ?? ""
  call.extra ??= piece.extra_content
  return named
}

export const finishedCalls = (calls: readonly OpenCall[]): ToolCall[] =>
  calls
    .filter((call) => call.name || call.arguments)
    .map(({ id, name, arguments: json, extra }) => ({
      type: "tool_call",
      id,
      name,
      arguments: json.trim() || "{}",
      native: extra ? { extra_content: extra } : undefined,
    }))
