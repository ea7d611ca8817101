import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec"
import type { PermissionEffect, Profile } from "./config.ts"
import type { Context, Diagnostic, HostSetupContext, SessionContext, SetupContext, ToolContext } from "./context.ts"
import type { CommandResult, EventData } from "./events.ts"
import type { Content } from "./messages.ts"
import type { ModelProvider } from "./model.ts"
import type { Preview } from "./requests.ts"
import type { Awaitable, CapabilityEntry, Decision, HostSlots, InstanceSlots, PermissionQuery } from "./slots.ts"

/** A function may also return nothing. */
// biome-ignore lint/suspicious/noConfusingVoidType: `undefined` would refuse functions with no return statement
type Optional<T> = Awaitable<T | void>

/** Something that needs permission. Give `resource` or `resources`. */
export interface Access {
  readonly action: string
  readonly resource?: string
  readonly resources?: readonly string[]
  /** Shown with the prompt. A function is only called if there is one. */
  readonly preview?: Preview | (() => Awaitable<Preview | undefined>)
  /** If the policy asks, `--yes` does not answer. */
  readonly protected?: boolean
}

export interface ToolResult {
  readonly content: string | Content
  readonly isError?: boolean
  /** For the lists that outlive compaction. By default, the resources of its `edit` effects count as modified. */
  readonly files?: { readonly read?: readonly string[]; readonly modified?: readonly string[] }
  /** For clients, not the model. They draw `{ diff }`, a unified diff. */
  readonly details?: unknown
}

export type ToolParameters<Args> = StandardSchemaV1<unknown, Args> & StandardJSONSchemaV1<unknown, Args>

export interface Tool<Args = unknown> {
  readonly name: string
  readonly description: string
  readonly parameters: ToolParameters<Args>
  /** A line for the system prompt, sent only while the tool is in the roster. */
  readonly guidance?: string
  /** The profiles that have it. Default: `standard`. */
  readonly profiles?: readonly string[]
  /** Left out of the roster until the model finds and activates it. */
  readonly discoverable?: boolean
  readonly aliases?: readonly string[]
  /** May run side by side with its neighbours that are read-only too. */
  readonly readOnly?: boolean
  /** A call that started and has no result is run again on resume. */
  readonly resumable?: boolean
  /** Asked before each request. A change of answer voids the prompt cache. */
  available?(context: SessionContext): boolean
  /** What this call needs permission for. With no `effects`: action `tool`, resource its name. */
  effects?(args: Args, context: ToolContext): Awaitable<readonly Access[]>
  /** What it throws goes to the model as an error. */
  run(args: Args, context: ToolContext): Awaitable<string | ToolResult>
}

export interface Choice {
  readonly value: string
  readonly label?: string
  readonly description?: string
}

export interface CommandInfo {
  /** Without the slash. */
  readonly name: string
  readonly description: string
  /** Its arguments, such as `[focus]`. */
  readonly usage?: string
  /**
   * During a response: run it `now` (the default), before the next `round`, or once `idle`.
   * Only the last two may compact or reload, and only `idle` may rewind.
   */
  readonly when?: "now" | "round" | "idle"
}

export interface Command extends CommandInfo {
  /** Lets the model find it by search and call it as this tool. */
  readonly model?: { readonly name: string; readonly description?: string; readonly effects?: readonly Access[] }
  /** It widens what the agent may do, so it is never offered to the model. */
  readonly grantsRights?: boolean
  /** Values for a client's picker. */
  choices?(context: SessionContext): Awaitable<readonly Choice[]>
  run(args: string, context: SessionContext): Optional<string | CommandResult>
}

export interface Capability {
  /** Text for the model. It is logged, and stays for the rest of the session. */
  readonly content?: string
  readonly tool?: Tool
  /** Logged, and given back to `read`. */
  readonly data?: unknown
}

export interface CapabilityRead {
  readonly id: string
  readonly path: string
  /** Copy the file to the session's temporary folder, and return its path there. */
  readonly copy?: boolean
}

export interface CapabilitySource {
  /** What its ids have before the colon. */
  readonly kind: string
  /**
   * Return the same array while nothing has changed. With `wait`, give what is still starting a moment.
   * `id` is set when only that entry is waited for. The list is still the whole one.
   */
  list(
    options: { readonly wait: boolean; readonly id?: string },
    context: Context,
  ): Awaitable<readonly CapabilityEntry[]>
  /** Called to activate, and again for each call of an activated tool. */
  load(id: string, context: Context): Awaitable<Capability>
  read?(request: CapabilityRead & { readonly data: unknown }, context: SessionContext): Awaitable<string | ToolResult>
  reload?(context: Context): Awaitable<void>
}

export interface CallInfo {
  readonly callId: string
  readonly name: string
  readonly args: unknown
}

export interface Hooks {
  turnStart?(context: SessionContext): Awaitable<void>
  /** Runs before the policy is asked. New `args` are validated again. Throwing blocks the call. */
  beforeTool?(call: CallInfo, context: ToolContext): Optional<{ readonly block: string } | { readonly args: unknown }>
  afterTool?(call: CallInfo & { readonly result: ToolResult }, context: ToolContext): Optional<ToolResult>
  /** May override the policy, except a configured deny. Throwing denies. */
  permission?(
    request: PermissionQuery & { readonly decision: Decision },
    context: Context,
  ): Optional<PermissionEffect | { readonly effect: PermissionEffect; readonly reason?: string }>
  turnEnd?(turn: EventData<"turn.finished">, context: SessionContext): Awaitable<void>
}

/** What a plugin adds to an instance, in its definition or from its `setup`. */
export interface Contributions {
  readonly tools?: readonly Tool[]
  readonly commands?: readonly Command[]
  readonly sources?: readonly CapabilitySource[]
  readonly providers?: readonly ModelProvider[]
  readonly profiles?: readonly Profile[]
  readonly hooks?: Hooks
  /** A section of the system prompt, given the roster. It is logged, and asked for again only at a boundary. */
  prompt?(tools: readonly string[], context: SessionContext): Awaitable<string | undefined>
  /** The checks of `tenon doctor`, which may be too slow for every start. */
  diagnose?(context: Context): Awaitable<readonly Diagnostic[]>
}

/** `tenon NAME ...` */
export interface CliCommand {
  readonly name: string
  readonly description: string
  /** Its arguments, one form a line. */
  readonly usage?: string
  readonly flags?: Readonly<Record<string, { readonly type: "string" | "boolean"; readonly description: string }>>
  /** Returns the exit status; nothing means 0. */
  run(
    call: {
      readonly args: readonly string[]
      readonly flags: Readonly<Record<string, string | boolean | undefined>>
      /** Writes a line to stdout, less any terminal control sequence. */
      print(line: string): void
    },
    context: Context,
  ): Optional<number>
}

/** Written as a method so that a plugin with options of its own is still a `Plugin`. */
export type SlotFactory<Slot, Setup> = { make(context: Setup): Awaitable<Slot> }["make"]

/** A filler that keeps state or reads options is given as a function, which is called once for each lifetime. */
export type SlotFillers<Options> = {
  readonly [K in keyof InstanceSlots]?: InstanceSlots[K] | SlotFactory<InstanceSlots[K], SetupContext<Options>>
} & {
  readonly [K in keyof HostSlots]?: HostSlots[K] | SlotFactory<HostSlots[K], HostSetupContext<Options>>
}

export interface Plugin<Options = unknown> extends Contributions {
  readonly name: string
  readonly description?: string
  readonly options?: StandardSchemaV1<unknown, Options>
  readonly slots?: SlotFillers<Options>
  readonly cli?: readonly CliCommand[]
  /** Runs once for each instance. It may return more contributions, or a clean-up. */
  setup?(context: SetupContext<Options>): Optional<Contributions | (() => unknown)>
}

/** For a slot, a later level beats an earlier one. */
export const LEVELS = ["fallback", "default", "user", "project", "flag"] as const
export type Level = (typeof LEVELS)[number]

export interface PluginUse {
  readonly use: Plugin
  readonly options?: unknown
  readonly level?: Level
  /** The file or flag that asked for it. */
  readonly origin?: string
}

export type StackEntry = Plugin | PluginUse
