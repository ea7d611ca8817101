// How events become the messages that the model sees.
import type { EventData } from "../contracts/events.ts"
import type { AnswerContent, AssistantMessage, Content, Message, UserMessage } from "../contracts/messages.ts"
import type { Group } from "../contracts/slots.ts"
import { estimateTokens, wellFormedJson } from "../text.ts"
import type { Activation, OpenCall, SessionState } from "./state.ts"

export const OUTCOME_UNKNOWN =
  "Interrupted, outcome unknown: the call started but no result was stored. Check its effects before repeating it."

const IMAGE_TOKENS = 1600
const PART_TOKENS = 12

export function messageTokens({ content }: Message): number {
  let tokens = PART_TOKENS
  for (const part of content) {
    if (part.type === "image") tokens += IMAGE_TOKENS
    else tokens += PART_TOKENS + estimateTokens(part.type === "tool_call" ? part.name + part.arguments : part.text)
  }
  return tokens
}

export const sumTokens = (groups: readonly Group[]): number => groups.reduce((sum, group) => sum + group.tokens, 0)

const toGroup = (seq: number, messages: readonly Message[]): Group => ({
  seq,
  messages,
  tokens: messages.reduce((sum, message) => sum + messageTokens(message), 0),
})

function push(state: SessionState, group: Group): void {
  state.groups.push(group)
  state.historyTokens += group.tokens
}

function cleanContent(content: Content, placeholder: string): Content {
  const parts = content
    .filter((part) => part.type !== "text" || part.text.trim() !== "")
    .map((part) => (part.type === "text" ? { ...part, text: part.text.toWellFormed() } : part))
  return parts.length > 0 ? parts : [{ type: "text", text: placeholder }]
}

export function addUserMessage(state: SessionState, seq: number, content: Content, source?: string): void {
  const group = toGroup(seq, [{ role: "user", content: cleanContent(content, "(empty message)"), source }])
  if (state.round) state.round.held.push(group)
  else push(state, group)
}

const says = (content: AnswerContent): boolean => content.some((part) => part.type !== "reasoning")

export function addAnswer(state: SessionState, seq: number, data: EventData<"assistant.message">): void {
  closeRound(state)
  const calls = new Map<string, OpenCall>()
  const content = data.content.flatMap((part): AnswerContent => {
    if (part.type !== "tool_call") {
      return part.type === "text" && part.text.trim() === "" ? [] : [{ ...part, text: part.text.toWellFormed() }]
    }
    if (state.callIds.has(part.id)) return []
    const call = { ...part, name: part.name.toWellFormed(), arguments: wellFormedJson(part.arguments) }
    state.callIds.add(call.id)
    calls.set(call.id, { call, started: false, approved: new Set() })
    return [call]
  })
  // Providers refuse an answer that is empty or only reasoning.
  if (!says(content)) return
  const message: AssistantMessage = { role: "assistant", content, model: data.model }
  if (calls.size > 0) state.round = { seq, stop: data.stop, message, calls, held: [] }
  else push(state, toGroup(seq, [message]))
}

export function addResult(state: SessionState, { callId, content, isError }: EventData<"tool.finished">): void {
  const open = state.round?.calls.get(callId)
  if (!state.round || !open || open.result) return
  open.result = { role: "tool", callId, name: open.call.name, content: cleanContent(content, "(no output)"), isError }
  if ([...state.round.calls.values()].every((call) => call.result)) closeRound(state)
}

const contentOf = (activations: readonly Activation[]): Content =>
  activations.flatMap(({ content }) => (content?.trim() ? [{ type: "text", text: content.toWellFormed() }] : []))

function closeRound(state: SessionState): void {
  const { round } = state
  if (!round) return
  state.round = undefined
  const activated = [...state.activations.values()].filter(({ groupSeq }) => groupSeq === round.seq)
  const results = [...round.calls.values()].map(({ call, result }): Message => {
    const unknown: Content = [{ type: "text", text: OUTCOME_UNKNOWN }]
    const message = result ?? { role: "tool", callId: call.id, name: call.name, content: unknown, isError: true }
    const own = activated.filter(({ callId }) => callId === call.id)
    if (own.length === 0) return message
    const added = own.flatMap(({ tool, deferred }) => (tool && deferred ? [tool.name] : []))
    return { ...message, content: [...message.content, ...contentOf(own)], addedTools: added[0] ? added : undefined }
  })
  for (const group of [toGroup(round.seq, [round.message, ...results]), ...round.held]) push(state, group)
}

export function addActivation(state: SessionState, seq: number, data: EventData<"capability.activated">): void {
  if (state.activations.has(data.id)) return
  const call = data.callId === undefined ? undefined : state.round?.calls.get(data.callId)
  const round = call && !call.result ? state.round : undefined
  const deferred = round !== undefined && state.config?.deferredTools === true
  const activation = { ...data, groupSeq: round?.seq ?? seq, deferred }
  state.activations.set(data.id, activation)
  state.prefix = undefined
  if (!round && data.content?.trim()) addUserMessage(state, seq, contentOf([activation]), data.id)
  if (data.tool && !deferred) crossBoundary(state)
}

export function summaryMessage(
  state: SessionState,
  { summary, fileList, keepFromSeq }: Pick<EventData<"compaction.completed">, "summary" | "fileList" | "keepFromSeq">,
): UserMessage {
  const intro = "The earlier part of this session was compacted. This stands in for it:"
  const text = [intro, summary, fileList].filter(Boolean).join("\n\n").toWellFormed()
  const carried = [...state.activations.values()].filter(({ groupSeq }) => groupSeq < keepFromSeq)
  return { role: "user", source: "compaction", content: [{ type: "text", text }, ...contentOf(carried)] }
}

export function applyCompaction(state: SessionState, data: EventData<"compaction.completed">): void {
  state.groups = state.groups.filter((group) => group.seq >= data.keepFromSeq)
  state.compaction = data
  state.summary = summaryMessage(state, data)
  state.compactions += 1
  state.drift = 0
  crossBoundary(state)
}

export const providerOf = (model: string): string => model.slice(0, model.indexOf("/"))

/**
 * The prefix has changed, which voids the signatures of earlier reasoning. Between turns that reasoning is dropped
 * for good. Inside a tool round providers need it back, so it stays and the request says that the prefix changed.
 */
export function crossBoundary(state: SessionState): void {
  const lastAnswer = state.groups.findLast((group) => group.messages[0]?.role === "assistant")
  const inToolRound = state.round !== undefined || (lastAnswer?.messages.length ?? 0) > 1
  const provider = providerOf(state.config?.model ?? "")
  let reasoningKept = false
  const carryOver = (message: AssistantMessage): AssistantMessage => {
    const own = providerOf(message.model) === provider
    const content = message.content.filter((part) => part.type !== "reasoning" || (own && inToolRound))
    reasoningKept ||= content.some((part) => part.type === "reasoning")
    return { ...message, content: own ? content : content.map((part) => ({ ...part, native: undefined })) }
  }
  const carry = (message: Message): Message => {
    if (message.role === "assistant") return carryOver(message)
    return message.role === "tool" && message.addedTools ? { ...message, addedTools: undefined } : message
  }
  state.groups = state.groups.map((group) => toGroup(group.seq, group.messages.map(carry)))
  if (state.round) state.round.message = carryOver(state.round.message)
  for (const activation of state.activations.values()) activation.deferred = false
  state.historyTokens = sumTokens(state.groups)
  state.prefixChanged = reasoningKept
  state.prefix = undefined
}
