import {
  EVENT_VERSION,
  type EventData,
  isEvent,
  isEventType,
  isKnownEvent,
  type KnownEvent,
  type StoredEvent,
} from "../contracts/events.ts"
import { TenonError } from "../errors.ts"
import {
  addActivation,
  addAnswer,
  addResult,
  addUserMessage,
  applyCompaction,
  crossBoundary,
  messageTokens,
} from "./history.ts"
import { estimatedTokens } from "./request.ts"
import { approvalKey, SessionState } from "./state.ts"

export function fold(id: string, events: readonly StoredEvent[]): SessionState {
  const state = new SessionState(id)
  const rewound = rewoundSeqs(events)
  for (const event of events) foldEvent(state, event, rewound.has(event.seq))
  return state
}

/** The events that a later `history.rewound` took back. */
export function rewoundSeqs(events: readonly StoredEvent[]): ReadonlySet<number> {
  const seqs = new Set<number>()
  for (const event of events) {
    if (!isEvent(event, "history.rewound")) continue
    for (let seq = Math.max(2, event.data.toSeq); seq < event.seq; seq++) seqs.add(seq)
  }
  return seqs
}

/** Advances the state by one event. After `history.rewound` the caller must `fold` afresh. */
export function foldEvent(state: SessionState, event: StoredEvent, rewound = false): void {
  if (event.v > EVENT_VERSION) {
    throw new TenonError("damaged", `Session ${state.id} was written by a newer Tenon. Upgrade to open it.`)
  }
  if (isKnownEvent(event)) {
    applyBookkeeping(state, event)
    if (!rewound) applyConversation(state, event)
  } else if (isEventType(event.type)) {
    const remedy = `Fork it before that event: tenon sessions fork ${state.id} ${event.seq - 1}`
    throw new TenonError("damaged", `Event ${event.seq} (${event.type}) of session ${state.id} is malformed. ${remedy}`)
  }
  state.seq = event.seq
}

/** What stays true when the conversation is rewound. */
function applyBookkeeping(state: SessionState, { type, data }: KnownEvent): void {
  switch (type) {
    case "session.created":
    case "session.updated": {
      if (type === "session.created") state.created = data
      const { model = state.settings.model, effort = state.settings.effort, profile = state.settings.profile } = data
      state.settings = { model, effort, profile }
      break
    }
    case "input.queued":
      state.queue.push(data)
      if (data.key !== undefined) state.inputKeys.set(data.key, data.id)
      break
    case "input.withdrawn":
    case "user.message":
    case "command.started": {
      const id = type === "input.withdrawn" ? data.id : data.input
      state.queue = state.queue.filter((input) => input.id !== id)
      break
    }
    case "assistant.message":
    case "usage.recorded":
      state.cost += data.cost ?? 0
      state.usage = {
        input: state.usage.input + data.usage.input,
        output: state.usage.output + data.usage.output,
        cacheRead: state.usage.cacheRead + data.usage.cacheRead,
        cacheWrite: state.usage.cacheWrite + data.usage.cacheWrite,
      }
      break
    case "permission.asked":
      state.requests.set(data.id, data)
      break
    case "permission.replied": {
      const request = state.requests.get(data.id)
      state.requests.delete(data.id)
      const open = state.round?.calls.get(request?.callId ?? "")
      if (!request || !open) break
      if (data.reply !== "reject") open.approved.add(approvalKey(request))
      else if (data.cause === "user" && !open.started) open.rejected = { request, message: data.message }
      break
    }
    case "capability.searched":
      if (data.catalog) state.catalog = JSON.stringify(data.catalog)
      break
    case "question.asked":
      state.questions.set(data.id, data)
      break
    case "question.replied":
      state.questions.delete(data.id)
      break
  }
}

function applyConversation(state: SessionState, { type, data, seq }: KnownEvent): void {
  switch (type) {
    case "context.loaded":
      state.context = data
      state.sectionsStale = true
      forgetSetbacks(state)
      crossBoundary(state)
      break
    case "request.configured":
      applyConfig(state, data)
      break
    case "turn.started":
      state.unfinished = true
      state.failures.thisTurn = false
      break
    case "turn.finished":
      state.unfinished = state.round !== undefined || data.error?.code === "storage"
      break
    case "user.message":
      addUserMessage(state, seq, data.content, data.source)
      break
    case "assistant.message": {
      const prompt = data.usage.input + data.usage.cacheRead + data.usage.cacheWrite
      if (prompt > 0) state.density = prompt / estimatedTokens(state)
      addAnswer(state, seq, data)
      const pending = state.round ? messageTokens(state.round.message) : 0
      if (prompt > 0) state.drift = prompt + data.usage.output - estimatedTokens(state) - pending
      if (state.mustBeUnder !== undefined) judgeCompaction(state, prompt > state.mustBeUnder)
      break
    }
    case "tool.started":
    case "session.spawned": {
      const open = state.round?.calls.get(data.callId ?? "")
      if (open && type === "tool.started") open.started = true
      if (open && type === "session.spawned" && data.session !== state.id) open.child = data.session
      break
    }
    case "usage.recorded":
      for (const open of state.round?.calls.values() ?? []) if (open.child === data.source) open.billed = data.source
      break
    case "tool.finished":
      for (const path of data.files?.read ?? []) touch(state.files.read, path)
      for (const path of data.files?.modified ?? []) touch(state.files.modified, path)
      addResult(state, data)
      break
    case "capability.activated":
      addActivation(state, seq, data)
      break
    case "compaction.completed":
      applyCompaction(state, data)
      state.failures = { count: 0, thisTurn: false }
      state.mustBeUnder = data.threshold ?? Number.POSITIVE_INFINITY
      if (data.stillOver) judgeCompaction(state, true)
      break
    case "compaction.failed":
      if (data.trigger === "manual" || data.error.code === "interrupted") break
      state.failures = { count: state.failures.count + 1, thisTurn: true }
      break
  }
}

function judgeCompaction(state: SessionState, fruitless: boolean): void {
  state.fruitless = fruitless ? state.fruitless + 1 : 0
  state.mustBeUnder = undefined
}

/** With other instructions or another model, compacting is worth a new try. */
function forgetSetbacks(state: SessionState): void {
  state.failures = { count: 0, thisTurn: false }
  judgeCompaction(state, false)
}

/** Keeps the most recent path last. */
function touch(paths: Set<string>, path: string): void {
  paths.delete(path)
  paths.add(path)
}

const prefixKey = (config: EventData<"request.configured"> | undefined): string =>
  JSON.stringify(
    config && [config.model, config.prompt, config.sections, config.tools, config.capabilities, config.deferredTools],
  )

function applyConfig(state: SessionState, config: EventData<"request.configured">): void {
  const before = state.config
  state.config = config
  state.sectionsStale = false
  if (before?.model !== config.model || before.contextWindow !== config.contextWindow) forgetSetbacks(state)
  if (prefixKey(before) !== prefixKey(config)) crossBoundary(state)
}
