import type { Config, PermissionEffect, Profile } from "./config.ts"
import type { PermissionMode, StoredEvent } from "./events.ts"
import type { SharedList } from "./lists.ts"
import type { Message, Usage } from "./messages.ts"
import type { ModelAnswer, ModelInfo, ModelRequest } from "./model.ts"
import type { Access, CapabilityRead, CommandInfo, Level, ToolResult } from "./plugin.ts"
import type { PermissionReply, PermissionRequest, Question, QuestionOutcome } from "./requests.ts"
import type {
  CapabilityEntry,
  Decision,
  Inbox,
  SessionPage,
  SessionQuery,
  SessionSummary,
  SlotName,
  Slots,
} from "./slots.ts"

export interface Diagnostic {
  /** `error` makes `tenon doctor` fail. `info` shows only there. */
  readonly level: "info" | "warning" | "error"
  readonly message: string
  readonly remedy?: string
  readonly plugin?: string
}

export type Environment = Readonly<Record<string, string | undefined>>

interface Surroundings {
  /** `TENON_HOME`. */
  readonly home: string
  /** It holds keys: never hand it to a command as it is. */
  readonly env: Environment
  /** Tells the user, once, and `tenon doctor`. */
  report(diagnostic: Diagnostic): void
}

interface InstanceSurroundings extends Surroundings {
  /** The real working directory. */
  readonly directory: string
  /** The nearest Git root, or else the directory. */
  readonly project: string
  readonly config: Config
  readonly signal: AbortSignal
  /** Whether someone can answer a prompt. */
  readonly attended: boolean
  collect<Item>(list: SharedList<Item>): readonly Item[]
}

export interface HostSetupContext<Options = unknown> extends Surroundings {
  readonly options: Options
  /** Clean-ups run in reverse order, also when a later plugin fails to load. */
  onClose(cleanUp: () => unknown): void
}

export interface SetupContext<Options = unknown> extends HostSetupContext<Options>, InstanceSurroundings {
  contribute<Item>(list: SharedList<Item>, ...items: Item[]): void
}

export interface Permissions extends Inbox<PermissionRequest, PermissionReply> {
  /** The decision of the policy, the hooks and the mode. It asks nobody. */
  check(access: Access): Promise<Decision>
  /** Resolves once allowed; throws `denied` if not. `session` defaults to this one. */
  assert(access: Access & { readonly session?: string }): Promise<void>
  /** Returns at once. On ask, the request waits until it is answered or the instance closes. */
  ask(access: Access & { readonly session?: string }): Promise<{ effect: PermissionEffect; id?: string }>
}

export interface Capabilities {
  /** What the profile and the policy do not deny. `userOnly` adds what is hidden from the model alone. */
  list(options?: { readonly wait?: boolean; readonly userOnly?: boolean }): Promise<readonly CapabilityEntry[]>
  /** Entries that are named exactly come first, whatever the limit. */
  search(query: string, limit: number): Promise<readonly (CapabilityEntry & { readonly score: number })[]>
  /** Needs a session. The content reaches the model by itself, with this call's result if there is one. */
  activate(id: string): Promise<{ readonly already: boolean; readonly tool?: string }>
  /** Needs a session in which the capability is active. */
  read(request: CapabilityRead): Promise<string | ToolResult>
}

export interface Settings {
  readonly model?: string
  readonly effort?: string
  readonly profile?: string
}

export interface NewSession extends Settings {
  readonly directory: string
  readonly parent?: string
}

/** None of these boots an instance. */
export interface Sessions {
  create(options: NewSession): Promise<SessionSummary>
  get(id: string): Promise<SessionSummary>
  list(query?: SessionQuery): Promise<SessionPage>
  events(id: string, after?: number): Promise<readonly StoredEvent[]>
  /** A new session with the events up to `seq`, by default all. Calls that are open there never run in it. */
  fork(id: string, seq?: number): Promise<SessionSummary>
  /** Deletes its subagents too. */
  delete(id: string): Promise<void>
}

export interface SlotReport {
  readonly slot: SlotName
  readonly plugin?: string
  readonly level?: Level
  readonly origin?: string
  readonly replaced: readonly string[]
}

export interface Registry {
  readonly plugins: readonly { name: string; description?: string; level: Level; origin?: string }[]
  readonly slots: readonly SlotReport[]
  readonly commands: readonly CommandInfo[]
  readonly profiles: readonly Profile[]
  readonly providers: readonly { name: string; models: readonly string[]; needs?: string }[]
  /** Resolves `PROVIDER/ID`, by default the one in use. Throws `config` if it cannot be used. */
  model(name?: string): ModelInfo & { readonly name: string }
  /** All that was reported so far. With `thorough`, every plugin's `diagnose` runs too. */
  diagnostics(options?: { readonly thorough?: boolean }): Promise<readonly Diagnostic[]>
}

/** The last argument of everything that a plugin gives the kernel to call. */
export interface Context extends InstanceSurroundings {
  readonly slots: Readonly<Partial<Slots>>
  /** With what it extends merged in. */
  readonly profile: Profile
  readonly permissions: Permissions
  readonly capabilities: Capabilities
  readonly registry: Registry
  readonly sessions: Sessions
  /** Absent outside a session, as in `tenon policy check`. */
  readonly session?: SessionHandle
}

export interface SessionContext extends Context {
  readonly session: SessionHandle
  /** How many characters a result may have. The kernel cuts what is longer. */
  readonly outputLimit: number
  /** Streams output to clients. It is not stored. */
  progress(text: string): void
}

export interface ToolContext extends SessionContext {
  readonly callId: string
}

export interface ContextUse {
  /** The last reported usage, plus an estimate for what came since. */
  readonly tokens: number
  readonly contextWindow: number
  /** Compaction starts above this. */
  readonly threshold: number
  /** Estimates. */
  readonly parts: Readonly<Record<"prompt" | "instructions" | "tools" | "skills" | "summary" | "history", number>>
  /** Totals of the session and its subagents. */
  readonly usage: Usage
  readonly cost: number
}

export interface TurnOutcome {
  /** As in `turn.finished`. */
  readonly reason: string
  /** The last answer of the turn. */
  readonly text: string
  readonly error?: { readonly code: string; readonly message: string }
}

export interface SessionHandle {
  readonly id: string
  /** Its parents, nearest first. */
  readonly ancestors: readonly string[]
  /** For a subagent, the session that it works for, and how many levels below that it is. Otherwise its own id, and 0. */
  readonly root: string
  readonly depth: number
  readonly settings: Settings
  readonly mode: PermissionMode
  readonly compactions: number
  /** Ids of the active capabilities. */
  readonly activated: readonly string[]
  /** The whole log, with what was compacted or rewound. */
  events(after?: number): Promise<readonly StoredEvent[]>
  /** Stores an event of type `PLUGIN.name`. */
  append(name: string, data: unknown): Promise<StoredEvent>
  /** Tells the user, not the model. */
  notify(diagnostic: Diagnostic): Promise<void>
  /** Tells the model, without starting a turn. */
  note(text: string): Promise<void>
  /** Queues a prompt, as the user would. */
  send(text: string, options?: { readonly delivery?: "steer" | "followup" }): Promise<void>
  update(settings: Settings): Promise<void>
  contextUse(): Promise<ContextUse>
  /** One call to the session's model, outside the conversation. It is retried and its cost is logged. */
  complete(
    request: Partial<Omit<ModelRequest, "session" | "model">> & { readonly messages: readonly Message[] },
  ): Promise<ModelAnswer>
  ask(questions: readonly Question[]): Promise<QuestionOutcome>
  /** Runs a child session with this one's rights. In a resumed tool call it picks the same child up again. */
  spawn(options: { readonly prompt: string }): Promise<TurnOutcome & { readonly session: string }>
  /** For commands; see `Command.when`. */
  compact(focus?: string): Promise<{ readonly tokensBefore: number; readonly tokensAfter: number }>
  reload(): Promise<void>
  /** Takes back the conversation from this event on. */
  rewind(toSeq: number): Promise<void>
}
