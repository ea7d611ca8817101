// Chat Completions, with the errors of vLLM.
import { z } from "@tenon/sdk"
import {
  type Answer,
  type Events,
  type Format,
  imageOf,
  joined,
  jsonOrText,
  openAiError,
  parse,
  pieces,
  type Reading,
  Refusal,
  some,
  toolName,
  toolSchema,
} from "./format.ts"
import type { MockTurn } from "./types.ts"

const id = z.string().min(1).max(40, "string too long")
const filled = z.string().min(1)
const Part = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: filled }),
  z.object({ type: z.literal("image_url"), image_url: z.object({ url: z.string() }) }),
])
const Call = z.object({
  id,
  type: z.literal("function"),
  function: z.object({
    name: toolName(),
    arguments: z.string().refine((text) => typeof jsonOrText(text) === "object", "must be a JSON object"),
  }),
})
const Message = z.discriminatedUnion("role", [
  z.object({ role: z.enum(["system", "developer", "user"]), content: z.union([filled, z.array(Part).min(1)]) }),
  z
    .object({
      role: z.literal("assistant"),
      content: z.string().nullish(),
      reasoning_content: z.string().optional(),
      tool_calls: z.array(Call).min(1).optional(),
    })
    .refine(({ content, tool_calls }) => content || tool_calls, "must have content or tool_calls"),
  z.object({ role: z.literal("tool"), tool_call_id: id, content: filled }),
])
const Body = z.looseObject({
  model: z.string(),
  stream: z.literal(true),
  stream_options: z.object({ include_usage: z.boolean() }).optional(),
  max_tokens: z.int().min(1).optional(),
  max_completion_tokens: z.int().min(1).optional(),
  tools: z
    .array(
      z.object({ type: z.literal("function"), function: z.object({ name: toolName(), parameters: toolSchema() }) }),
    )
    .min(1)
    .max(128, "Invalid 'tools': array too long")
    .optional(),
  messages: z.array(Message),
})
type Message = z.infer<typeof Message>

function turnOf(message: Message): MockTurn {
  if (message.role === "tool") return { role: "tool", callId: message.tool_call_id, text: message.content }
  if (message.role === "assistant") {
    const calls = message.tool_calls?.map(({ id, function: { name, arguments: json } }) => ({
      id,
      name,
      input: jsonOrText(json),
    }))
    return { role: "assistant", text: message.content ?? "", reasoning: message.reasoning_content, calls }
  }
  if (typeof message.content === "string") return { role: "user", text: message.content }
  const images = message.content.flatMap((part) => (part.type === "image_url" ? [imageOf(part.image_url.url)] : []))
  return {
    role: "user",
    text: joined(message.content.map((part) => (part.type === "text" ? part.text : ""))),
    images: some(images),
  }
}

const instructs = ({ role }: Message): boolean => role === "system" || role === "developer"

function read(given: unknown): Reading {
  const { model, messages, tools = [], stream_options, max_tokens, max_completion_tokens } = parse(Body, given)
  return {
    system: joined(messages.filter(instructs).map((message) => turnOf(message).text)),
    tools: tools.map((tool) => tool.function.name),
    turns: messages.filter((message) => !instructs(message)).map(turnOf),
    maxOutputTokens: max_completion_tokens ?? max_tokens,
    events: (answer) => eventsOf(answer, model, stream_options?.include_usage === true),
  }
}

function eventsOf({ id, text, reasoning, calls, stop, usage }: Answer, model: string, withUsage: boolean): Events {
  const head = { id: `chatcmpl-${id}`, object: "chat.completion.chunk", model }
  const chunk = (delta: object, finish_reason: string | null = null): object => ({
    ...head,
    choices: [{ index: 0, delta, finish_reason }],
  })
  const reasons = {
    end: calls.length > 0 ? "tool_calls" : "stop",
    pause: "stop",
    length: "length",
    refusal: "content_filter",
  }
  const counts = {
    prompt_tokens: usage.input + usage.cacheRead + usage.cacheWrite,
    prompt_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
    completion_tokens: usage.output,
  }
  return {
    text: [
      chunk({ role: "assistant", content: "" }),
      ...pieces(reasoning).map((reasoning_content) => chunk({ reasoning_content })),
      ...pieces(text).map((content) => chunk({ content })),
    ],
    calls: calls.flatMap(({ id, name, json }, index) => [
      chunk({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] }),
      ...pieces(json).map((piece) => chunk({ tool_calls: [{ index, function: { arguments: piece } }] })),
    ]),
    end: [
      chunk({}, reasons[stop]),
      ...(withUsage ? [{ ...head, choices: [], usage: counts }] : []),
      "data: [DONE]\n\n",
    ],
  }
}

export const chat: Format = {
  read,
  error: openAiError,
  streamError: (message, code) => openAiError(500, message, code),
  overflow: (tokens, window) =>
    new Refusal(
      `This model's maximum context length is ${window} tokens. However, your request has ${tokens} input tokens.`,
    ),
  keepAlive: ": keep-alive\n\n",
}
