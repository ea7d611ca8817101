// The model request, as a pure function of the folded log.
import type { Message } from "../contracts/messages.ts"
import type { ModelRequest } from "../contracts/model.ts"
import { TenonError } from "../errors.ts"
import { estimateTokens, sha256 } from "../text.ts"
import { messageTokens } from "./history.ts"
import type { Prefix, SessionState } from "./state.ts"

const LEAST_OUTPUT_TOKENS = 256

export function prefixOf(state: SessionState): Prefix {
  if (state.prefix) return state.prefix
  const { config, context, summary } = state
  const prompt = config ? [config.prompt, ...config.sections].join("\n\n") : ""
  const files = (context?.files ?? []).map(
    ({ path, content }) => `<instructions path=${JSON.stringify(path)}>\n${content}\n</instructions>`,
  )
  const intro = "Follow these instructions. Where they disagree, the later ones win."
  const instructions = files.length > 0 ? [intro, ...files].join("\n\n") : ""
  const tools = [...(config?.tools ?? [])]
  for (const { tool, deferred } of config?.capabilities ? state.activations.values() : []) {
    if (tool && !tools.some(({ name }) => name === tool.name)) tools.push(deferred ? { ...tool, deferred } : tool)
  }
  state.prefix = {
    system: [prompt, instructions].filter(Boolean).join("\n\n").toWellFormed(),
    tools,
    tokens: {
      prompt: estimateTokens(prompt),
      instructions: estimateTokens(instructions),
      tools: estimateTokens(JSON.stringify(tools)),
      summary: summary ? messageTokens(summary) : 0,
    },
  }
  return state.prefix
}

export function estimatedTokens(state: SessionState): number {
  const { prompt, instructions, tools, summary } = prefixOf(state).tokens
  return prompt + instructions + tools + summary + state.historyTokens
}

/**
 * The last reported usage, plus an estimate for what came since. Some servers cut a prompt that is too long and
 * count only the rest, so a report is not believed once the text alone is larger than the window.
 */
export function contextTokens(state: SessionState): number {
  const estimated = estimatedTokens(state)
  const counted = Math.max(0, estimated + state.drift)
  const window = state.config?.contextWindow ?? Number.POSITIVE_INFINITY
  return estimated > window && leastTokens(state) > window ? Math.max(counted, estimated) : counted
}

/** Four characters a token in every script, and nothing for images: the usual estimate is high for both. */
function leastTokens(state: SessionState): number {
  const { system, tokens } = prefixOf(state)
  let characters = system.length
  for (const { content } of messagesOf(state)) {
    for (const part of content) {
      if (part.type === "text") characters += part.text.length
      else if (part.type === "tool_call") characters += part.arguments.length
    }
  }
  return tokens.tools + characters / 4
}

function messagesOf({ summary, groups }: SessionState): Message[] {
  const messages: Message[] = summary ? [summary] : []
  for (const group of groups) messages.push(...group.messages)
  return messages
}

export function buildRequest(state: SessionState): ModelRequest {
  const { config } = state
  if (!config) throw new TenonError("internal", `Session ${state.id} has no configured request.`)
  const { system, tools } = prefixOf(state)
  // The margin covers the error of the estimate.
  const room = Math.floor((config.contextWindow - contextTokens(state)) * 0.9)
  return {
    session: state.id,
    model: config.model.slice(config.model.indexOf("/") + 1),
    effort: config.effort,
    system,
    tools,
    messages: messagesOf(state),
    maxOutputTokens: Math.min(config.maxOutputTokens, Math.max(LEAST_OUTPUT_TOKENS, room)),
    prefixChanged: state.prefixChanged,
  }
}

export const digestOf = ({ model, system, tools, messages }: ModelRequest): Promise<string> =>
  sha256(JSON.stringify([model, system, tools, messages]))

/** What the log keeps of a plugin's own request: enough to know it again, and to tell what it cost. */
export async function describeRequest(
  state: SessionState,
  request: ModelRequest,
): Promise<{ digest: string; estimate: number; shared?: number }> {
  const { system, tools, messages } = request
  const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b)
  const own = state.config && buildRequest(state)
  const extension = own && own.system === system && same(own.tools, tools)
  const first = extension ? messages.findIndex((message, at) => !same(message, own.messages[at])) : undefined
  return {
    digest: await digestOf(request),
    estimate: messages.reduce((sum, one) => sum + messageTokens(one), estimateTokens(system + JSON.stringify(tools))),
    shared: first === -1 ? messages.length : first,
  }
}

const sound = new WeakSet<Message>()

function flawIn(message: Message): string | undefined {
  if (message.content.length === 0) return "is empty"
  for (const part of message.content) {
    if (part.type === "image") continue
    const text = part.type === "tool_call" ? part.arguments : part.text
    if (!text.isWellFormed()) return "holds half a character"
    if (part.type === "text" && text.trim() === "") return "has an empty text block"
  }
  sound.add(message)
  return undefined
}

/** Throws rather than send what a provider would refuse. */
export function checkRequest({ system, messages }: ModelRequest): void {
  const refuse = (problem: string): never => {
    throw new TenonError("internal", `The request was not sent, because ${problem}.`)
  }
  if (!system.isWellFormed()) refuse("its system prompt holds half a character")
  if (messages[0]?.role !== "user") refuse("it does not start with a user message")
  const open = new Set<string>()
  for (const message of messages) {
    const flaw = sound.has(message) ? undefined : flawIn(message)
    if (flaw) refuse(`message ${messages.indexOf(message) + 1} ${flaw}`)
    if (message.role === "tool") {
      if (!open.delete(message.callId)) refuse(`the result for ${message.callId} has no call`)
      continue
    }
    if (open.size > 0) break
    for (const part of message.content) if (part.type === "tool_call") open.add(part.id)
  }
  if (open.size > 0) refuse(`call ${[...open].join(", ")} has no result`)
}
