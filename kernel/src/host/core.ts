import type { SlotContainer } from "../compose/container.ts"
import type { Config } from "../contracts/config.ts"
import type { Diagnostic, Environment } from "../contracts/context.ts"
import type { AgentEvent, PermissionMode } from "../contracts/events.ts"
import type { StackEntry } from "../contracts/plugin.ts"
import type { PermissionReply } from "../contracts/requests.ts"
import type { Awaitable, SessionStore, Slots } from "../contracts/slots.ts"
import { SessionLog } from "../log/session-log.ts"
import type { SessionState } from "../log/state.ts"
import type { Runner } from "../turn/runner.ts"
import { Instances } from "./instances.ts"

export interface Place {
  readonly directory: string
  readonly project: string
}

export interface InstanceSetup {
  /** The instance's whole stack, with the host's plugins in it. */
  readonly plugins: readonly StackEntry[]
  readonly config: Config
  readonly diagnostics?: readonly Diagnostic[]
}

export interface HostOptions {
  /** The host slots are filled from these. */
  readonly plugins: readonly StackEntry[]
  readonly home: string
  readonly env: Environment
  /** What becomes of an ask: it waits for a reply, is denied at once, or ends the turn as `parked`. */
  readonly onAsk: "wait" | "deny" | "park"
  readonly mode?: PermissionMode
  /** How long an unused instance stays open. */
  readonly idleMs?: number
  /** Resolves a directory to its real path and project. It must not run any of the project's code. */
  locate(directory: string): Awaitable<Place>
  configure(place: Place): Awaitable<InstanceSetup>
}

/** How long the fold of an idle session is kept. Its lock is released at once. */
const FOLD_KEPT_MS = 60_000

/** What a host's parts share: all that is keyed by session, and the table of instances. */
export class Core {
  readonly options: HostOptions
  readonly container: SlotContainer
  readonly slots: Partial<Slots>
  readonly store: SessionStore
  readonly diagnostics: readonly Diagnostic[]
  readonly instances: Instances = new Instances(this)
  readonly runners = new Map<string, Runner>()
  /** Never stored, so that `--yes` does not outlive the process that was given it. */
  readonly modes = new Map<string, PermissionMode>()
  /** Replies given ahead to parked requests, by request id. */
  readonly replies = new Map<string, PermissionReply>()
  /** For each waiting permission request, by id: lets it through if it no longer needs a reply. */
  readonly rechecks = new Map<string, () => Promise<void>>()
  /** The queued commands that someone in this host waits for, by input id. */
  readonly awaitedCommands = new Set<string>()
  /** Requests that clients have been told of, and that are still on their way into their slot. */
  readonly registering = new Set<Promise<unknown>>()
  readonly #logs = new Map<string, { log: SessionLog; timer: ReturnType<typeof setTimeout> }>()
  readonly #listeners = new Set<(event: AgentEvent) => void>()

  constructor(options: HostOptions, parts: Pick<Core, "container" | "slots" | "store" | "diagnostics">) {
    this.options = options
    this.container = parts.container
    this.slots = parts.slots
    this.store = parts.store
    this.diagnostics = parts.diagnostics
  }

  log(id: string): SessionLog {
    const known = this.#logs.get(id)
    if (known) return known.log
    const timer = setTimeout(() => log.held || this.forget(id), FOLD_KEPT_MS).unref()
    const log = new SessionLog(id, this.store, this.publish, () => timer.refresh())
    this.#logs.set(id, { log, timer })
    return log
  }

  rootOf(id: string): string | undefined {
    return this.#logs.get(id)?.log.state.created.root
  }

  forget(id: string): void {
    clearTimeout(this.#logs.get(id)?.timer)
    this.#logs.delete(id)
  }

  forgetAll(): void {
    for (const id of this.#logs.keys()) this.forget(id)
  }

  modeOf({ id, created }: Pick<SessionState, "id" | "created">): PermissionMode {
    return this.modes.get(created.root ?? id) ?? this.options.mode ?? "ask"
  }

  subscribe(listener: (event: AgentEvent) => void): () => void {
    this.#listeners.add(listener)
    return () => void this.#listeners.delete(listener)
  }

  readonly publish = (event: AgentEvent): void => {
    for (const listener of this.#listeners) {
      try {
        listener(event)
      } catch {
        // The event is stored, and a broken client must not fail the turn that wrote it.
        this.#listeners.delete(listener)
      }
    }
  }
}
