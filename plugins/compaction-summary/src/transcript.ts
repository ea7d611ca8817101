// History as plain text, for a request that cannot hold it as it was sent.
import { clip, estimateTokens, type Group, type Message } from "@tenon/sdk"

function speaker(message: Message): string {
  if (message.role === "tool") return `${message.isError ? "Error from" : "Result of"} ${message.name}`
  if (message.role === "assistant") return "Assistant"
  return message.source === undefined ? "User" : `Note from ${message.source}`
}

/** `most` is the length at which a call or a result is clipped. */
export function transcriptOf(groups: readonly Group[], most: number): string {
  const render = (message: Message): string => {
    const parts = message.content.flatMap((part) => {
      if (part.type === "tool_call") return `Calls ${part.name} ${clip(part.arguments, most)}`
      if (part.type === "text") return message.role === "tool" ? clip(part.text, most) : part.text
      return part.type === "image" ? "[image]" : []
    })
    return `[${speaker(message)}]\n${parts.join("\n")}`
  }
  return groups.flatMap(({ messages }) => messages.map(render)).join("\n\n")
}

/** The length of the longest start of `text` within `tokens`, ending at a line's end where one is near. */
export function pieceLength(text: string, tokens: number): number {
  let length = Math.min(text.length, Math.floor(tokens * 4))
  while (estimateTokens(text.slice(0, length)) > tokens) length = Math.floor(length * 0.85)
  if (length === text.length) return length
  const lineEnd = text.lastIndexOf("\n", length)
  return lineEnd > length * 0.8 ? lineEnd : length
}
