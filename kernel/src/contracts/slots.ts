import type { PermissionEffect, Rule } from "./config.ts"
import type { Context, SessionContext } from "./context.ts"
import type { StoredEvent } from "./events.ts"
import type { Message } from "./messages.ts"
import type { ModelRequest } from "./model.ts"
import type {
  Grant,
  PermissionOutcome,
  PermissionReply,
  PermissionRequest,
  QuestionOutcome,
  QuestionReply,
  QuestionRequest,
} from "./requests.ts"

export type Awaitable<T> = T | Promise<T>

export interface Instructions {
  /** In order; the last one wins. */
  readonly files: readonly { readonly path: string; readonly content: string }[]
  readonly rejected?: readonly { readonly path: string; readonly reason: string }[]
  /** Left out by design. `tenon context` lists these, and a session does not warn of them. */
  readonly skipped?: readonly { readonly path: string; readonly reason: string }[]
}

export interface ContextLoader {
  load(context: Context): Awaitable<Instructions>
}

/** A user message, or an answer with its tool results. */
export interface Group {
  /** The event that began it. */
  readonly seq: number
  readonly messages: readonly Message[]
  readonly tokens: number
}

export interface CompactionInput {
  /** The history since the last compaction's cut. */
  readonly groups: readonly Group[]
  /** The cut that the kernel suggests. */
  readonly keepFrom: number
  /** The last compaction. Its summary is no longer sent, so carry it forward. */
  readonly previous?: { readonly summary: string; readonly details?: unknown }
  /** A summary of this size fits beside the suggested tail. */
  readonly summaryTokens: number
  readonly contextWindow: number
  /** The request as it would be sent now, and its size. Extend it to reuse the prompt cache. */
  readonly request: ModelRequest
  readonly requestTokens: number
  readonly trigger: "threshold" | "overflow" | "manual"
  readonly focus?: string
}

export interface Compaction {
  readonly summary: string
  /** The first group that is kept verbatim, from 1 to `groups.length`, which keeps none. */
  readonly keepFrom: number
  /** Stored, and given back as `previous.details`. */
  readonly details?: unknown
}

export interface Compactor {
  compact(input: CompactionInput, context: SessionContext): Awaitable<Compaction>
}

export interface CapabilityEntry {
  /** `KIND:NAME`, such as `skill:pdf-forms`. */
  readonly id: string
  readonly name: string
  readonly description: string
  /** Other exact names, such as `/reload`. */
  readonly aliases?: readonly string[]
  /** What using it needs. If the policy denies any of it, the entry is hidden. */
  readonly needs?: readonly PermissionQuery[]
  /** The model can neither find nor activate it; a command or a pin can activate it. */
  readonly userOnly?: boolean
}

export interface SearchHit {
  readonly id: string
  readonly score: number
}

export interface Searcher {
  /** Best first. */
  search(query: string, limit: number): Awaitable<readonly SearchHit[]>
}

export interface CapabilityIndex {
  build(entries: readonly CapabilityEntry[], context: Context): Awaitable<Searcher>
}

export interface PermissionQuery {
  readonly action: string
  readonly resources: readonly string[]
}

export interface Decision {
  readonly effect: PermissionEffect
  readonly reason?: string
  /** The rule that decided, and the matching ones that it beat. */
  readonly rule?: Rule
  readonly beat?: readonly Rule[]
  /** For an ask: what `always` would save. */
  readonly save?: readonly Grant[]
  /** For an ask: only a reply allows it, not `--yes` or a hook. */
  readonly protected?: boolean
  /** For a deny: it is a default, not configured, so a hook may override it. */
  readonly overridable?: boolean
}

export interface PermissionPolicy {
  /** The profile's rules are in `context.profile`. */
  evaluate(query: PermissionQuery, context: Context): Awaitable<Decision>
  /** Saves what a decision offered, after the reply `always`. */
  grant?(grants: readonly Grant[], context: Context): Awaitable<void>
}

export interface Launch {
  readonly argv: readonly string[]
  readonly cwd: string
  readonly env: Readonly<Record<string, string>>
}

export interface Sandbox {
  /** What to start in place of `launch`. It throws to refuse. */
  wrap(launch: Launch, context: SessionContext): Awaitable<Launch>
  status?(context: Context): Awaitable<{ readonly active: boolean; readonly reason?: string }>
  /** A hint for the model, when the sandbox is the likely cause of a failure. */
  explain?(failure: { readonly exitCode: number; readonly output: string }, context: Context): string | undefined
}

export interface Waiter<Outcome> {
  /** Stores the outcome and wakes the asker. False if the request already had one. */
  settle(outcome: Outcome): Promise<boolean>
}

export interface PermissionWaiter extends Waiter<PermissionOutcome> {
  readonly project: string
  save(): Promise<void>
  /** What the asker's own policy says now. */
  reevaluate(): Promise<PermissionEffect>
}

/** What clients may do with waiting requests. Lists are oldest first. */
export interface Inbox<Request, Reply> {
  list(filter?: { readonly directory?: string }): Awaitable<readonly Request[]>
  /** The requests whose `session` or `root` this is. */
  forSession(session: string): Awaitable<readonly Request[]>
  get(id: string): Awaitable<Request | undefined>
  /** Throws `not_found` when the request no longer waits, and `invalid` for a bad reply, which leaves it waiting. */
  reply(id: string, reply: Reply): Awaitable<void>
}

export interface PermissionLedger extends Inbox<PermissionRequest, PermissionReply> {
  register(request: PermissionRequest, waiter: PermissionWaiter): Awaitable<void>
  /** The asker has stopped waiting. Called for every request, answered or not. */
  withdraw(id: string): Awaitable<void>
}

export interface Interactions extends Inbox<QuestionRequest, QuestionReply> {
  register(request: QuestionRequest, waiter: Waiter<QuestionOutcome>): Awaitable<void>
  withdraw(id: string): Awaitable<void>
}

export interface SessionSummary {
  readonly id: string
  readonly directory: string
  readonly parent?: string
  /** The start of the first prompt; empty until there is one. */
  readonly title: string
  readonly createdAt: string
  readonly updatedAt: string
}

export interface SessionQuery {
  readonly directory?: string
  /** A session's children; `null` for the sessions that have no parent. */
  readonly parent?: string | null
  readonly limit?: number
  readonly cursor?: string
}

export interface SessionPage {
  readonly sessions: readonly SessionSummary[]
  readonly next?: string
}

export interface SessionWriter {
  /** The stored events after the `seq` that `open` was given. */
  readonly events: readonly StoredEvent[]
  /** For the user, if opening had to mend the log. */
  readonly mended?: string
  /** Once it resolves the events survive the process. If it throws, none of them is stored. */
  append(events: readonly StoredEvent[]): Awaitable<void>
  /** Once it resolves the events survive the machine. */
  flush(): Awaitable<void>
  close(): Awaitable<void>
}

/** Methods throw a `TenonError`: `not_found`, `locked` (another writer), `damaged` or `storage`. */
export interface SessionStore {
  /** Stores a new session, whole or not at all. The first event is `session.created`. */
  create(id: string, events: readonly StoredEvent[]): Awaitable<void>
  /** Becomes the session's one writer. */
  open(id: string, after: number): Awaitable<SessionWriter>
  /** Works while another process writes, and changes nothing. */
  read(id: string, after: number): Awaitable<readonly StoredEvent[]>
  /** Whether someone other than this store is the session's writer now. It takes no lock. */
  heldElsewhere?(id: string): Awaitable<boolean>
  get(id: string): Awaitable<SessionSummary | undefined>
  /** Most recently updated first. */
  list(query: SessionQuery): Awaitable<SessionPage>
  delete(id: string): Awaitable<void>
}

export interface InstanceSlots {
  contextLoader: ContextLoader
  compactor: Compactor
  capabilityIndex: CapabilityIndex
  permissionPolicy: PermissionPolicy
  sandbox: Sandbox
}

export interface HostSlots {
  permissionLedger: PermissionLedger
  interactions: Interactions
  sessionStore: SessionStore
}

export interface Slots extends InstanceSlots, HostSlots {}
export type SlotName = keyof Slots
