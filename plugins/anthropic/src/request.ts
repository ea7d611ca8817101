// The body of a Messages request. Each message is written as JSON once, so a round costs only what it adds.
import type {
  ContentBlockParam,
  ImageBlockParam,
  MessageCreateParamsStreaming,
  TextBlockParam,
  Tool,
} from "@anthropic-ai/sdk/resources/messages/messages"
import type { AnswerContent, Content, Message, ToolMessage, ToolSpec, WireRequest } from "@tenon/sdk"
import type { Thinking } from "./thinking.ts"

/** A message's blocks as JSON. `after` goes behind all the results of its round. */
export interface Written {
  readonly blocks: readonly string[]
  readonly after: readonly string[]
}

interface Turn {
  readonly role: "user" | "assistant"
  readonly blocks: string[]
}

const MEDIA_TYPES = ["image/jpeg", "image/png", "image/gif", "image/webp"] as const
const MARK = { type: "ephemeral" } as const

const json = (block: ContentBlockParam): string => JSON.stringify(block)
const withField = (object: string, name: string, value: string): string => `${object.slice(0, -1)},"${name}":${value}}`

function contentBlock(part: Content[number]): TextBlockParam | ImageBlockParam {
  if (part.type === "text") return { type: "text", text: part.text }
  const media_type = MEDIA_TYPES.find((type) => type === part.mediaType)
  if (!media_type) return { type: "text", text: `(An image of type ${part.mediaType} cannot be shown.)` }
  return { type: "image", source: { type: "base64", media_type, data: part.data } }
}

function answerBlock(part: AnswerContent[number]): string | [] {
  if (part.type === "text") return json({ type: "text", text: part.text })
  // The input goes back as the model wrote it: parsing could reorder keys or round numbers, and void a signature.
  if (part.type === "tool_call")
    return withField(
      json({ type: "tool_use", id: part.id, name: part.name, input: undefined }),
      "input",
      part.arguments,
    )
  const { native } = part
  if (typeof native !== "object" || native === null) return []
  if ("redacted" in native) return json({ type: "redacted_thinking", data: String(native.redacted) })
  return "signature" in native
    ? json({ type: "thinking", thinking: part.text, signature: String(native.signature) })
    : []
}

function writeResult({ callId, content, isError, addedTools = [] }: ToolMessage): Written {
  const result = { type: "tool_result", tool_use_id: callId, is_error: isError || undefined } as const
  const said = content.map(contentBlock)
  if (addedTools.length === 0) return { blocks: [json({ ...result, content: said })], after: [] }
  // A result that holds references can hold nothing else.
  const references = addedTools.map((tool_name) => ({ type: "tool_reference", tool_name }) as const)
  return { blocks: [json({ ...result, content: references })], after: said.map(json) }
}

function write(message: Message): Written {
  if (message.role === "tool") return writeResult(message)
  const blocks =
    message.role === "user" ? message.content.map(contentBlock).map(json) : message.content.flatMap(answerBlock)
  return { blocks, after: [] }
}

function turnsOf(messages: readonly Message[], replay: boolean, cache: WeakMap<Message, Written>): Turn[] {
  const turns: Turn[] = []
  const held: string[] = []
  for (const [index, message] of messages.entries()) {
    const next = messages[index + 1]?.role
    let written = cache.get(message) ?? write(message)
    cache.set(message, written)
    if (message.role === "assistant" && !replay)
      written = write({ ...message, content: message.content.filter(({ type }) => type !== "reasoning") })
    if (message.role === "tool" && messages[index - 1]?.role === "tool") turns.at(-1)?.blocks.push(...written.blocks)
    else turns.push({ role: message.role === "assistant" ? "assistant" : "user", blocks: [...written.blocks] })
    held.push(...written.after)
    if (next !== "tool") turns.at(-1)?.blocks.push(...held.splice(0))
    // A paused answer is sent back, but a request must not end on one.
    if (message.role === "assistant" && (next ?? "assistant") === "assistant")
      turns.push({ role: "user", blocks: [json({ type: "text", text: "Continue." })] })
  }
  return turns
}

/** Marks the end, and where the last request ended: a mark looks back only 20 blocks, and a round can add more. */
function markForCache(turns: readonly Turn[]): void {
  const lastAnswer = turns.findLastIndex(({ role }) => role === "assistant")
  for (const turn of [turns[lastAnswer - 1], turns.at(-1)]) {
    const last = turn?.blocks.pop()
    if (last) turn?.blocks.push(withField(last, "cache_control", JSON.stringify(MARK)))
  }
}

const toolOf = ({ name, description, parameters, deferred }: ToolSpec): Tool => ({
  name,
  description,
  input_schema: { ...parameters, type: "object" },
  defer_loading: deferred || undefined,
})

export function requestBody(
  request: WireRequest,
  { replay, ...thinking }: Thinking,
  cache: WeakMap<Message, Written>,
): string {
  const { model, system, tools, maxOutputTokens, without } = request
  const caching = !without.has("caching")
  const head: Omit<MessageCreateParamsStreaming, "messages"> = {
    model,
    max_tokens: maxOutputTokens,
    stream: true,
    // `toolChoice` is not sent: a change of tool_choice voids the cached messages, which it is there to keep.
    tools: tools.length > 0 ? tools.map(toolOf) : undefined,
    system: system.trim() ? [{ type: "text", text: system, cache_control: caching ? MARK : undefined }] : undefined,
  }
  const turns = turnsOf(request.messages, replay, cache)
  if (caching) markForCache(turns)
  const messages = turns.map(({ role, blocks }) => `{"role":"${role}","content":[${blocks.join(",")}]}`)
  return withField(JSON.stringify({ ...head, ...thinking }), "messages", `[${messages.join(",")}]`)
}
