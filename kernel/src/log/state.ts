import type { Settings } from "../contracts/context.ts"
import type { EventData } from "../contracts/events.ts"
import {
  type AssistantMessage,
  NO_USAGE,
  type ToolCall,
  type ToolMessage,
  type Usage,
  type UserMessage,
} from "../contracts/messages.ts"
import type { PermissionRequest, QuestionRequest } from "../contracts/requests.ts"
import type { Group, PermissionQuery } from "../contracts/slots.ts"

export interface OpenCall {
  readonly call: ToolCall
  started: boolean
  result?: ToolMessage
  /** The child session that it spawned. */
  child?: string
  /** The child whose usage has been added to this session's. */
  billed?: string
  /** What the user allowed for it, so that a call that needs two approvals can be parked twice. */
  readonly approved: Set<string>
  /** The user's no, which must hold even if the call's result was never stored. */
  rejected?: { readonly request: PermissionRequest; readonly message?: string }
}

/** An answer that still lacks results. It joins the history once it has them all. */
export interface OpenRound {
  readonly seq: number
  readonly stop: string
  message: AssistantMessage
  readonly calls: Map<string, OpenCall>
  /** Messages that came meanwhile, and must wait behind the results. */
  readonly held: Group[]
}

export interface Activation extends EventData<"capability.activated"> {
  /** The group that carries its content, until that is compacted. */
  readonly groupSeq: number
  deferred: boolean
}

/** All that the kernel knows of a session. It follows from the log alone. */
export class SessionState {
  readonly id: string
  seq = 0
  created: EventData<"session.created"> = { directory: "", project: "" }
  settings: Settings = {}
  config?: EventData<"request.configured">
  context?: EventData<"context.loaded">
  /** A reload came after the last `request.configured`. */
  sectionsStale = false

  groups: Group[] = []
  historyTokens = 0
  round?: OpenRound
  readonly callIds = new Set<string>()
  readonly activations = new Map<string, Activation>()
  readonly files = { read: new Set<string>(), modified: new Set<string>() }
  /** The catalogue that was last logged with a search, as JSON. */
  catalog?: string
  prefixChanged = false

  compaction?: EventData<"compaction.completed">
  /** Stands in for what was compacted. */
  summary?: UserMessage
  compactions = 0
  /** Compactions in a row that failed, and whether one was in this turn. */
  failures = { count: 0, thisTurn: false }
  /** Compactions in a row that freed too little. */
  fruitless = 0
  /** The threshold that the first usage after a compaction must be under, for it to have borne fruit. */
  mustBeUnder?: number
  /** The last reported usage less our estimate at that time. */
  drift = 0
  /** The same as a ratio. It belongs to the text and the model, so it outlives a compaction. */
  density = 1
  /** Derived from the rest by `prefixOf`, and dropped whenever that changes. */
  prefix?: Prefix

  queue: EventData<"input.queued">[] = []
  readonly inputKeys = new Map<string, string>()
  /** The last turn did not come to an end: it was parked, its disk was full, or its process died. */
  unfinished = false
  readonly requests = new Map<string, PermissionRequest>()
  readonly questions = new Map<string, QuestionRequest>()
  usage: Usage = NO_USAGE
  cost = 0

  constructor(id: string) {
    this.id = id
  }
}

export interface Prefix {
  readonly system: string
  readonly tools: EventData<"request.configured">["tools"]
  readonly tokens: Readonly<Record<"prompt" | "instructions" | "tools" | "summary", number>>
}

export const approvalKey = ({ action, resources }: PermissionQuery): string => JSON.stringify([action, resources])
