import { HOST_SLOTS, SlotContainer } from "../compose/container.ts"
import { fill, Lifetime } from "../compose/lifetime.ts"
import { loadStack } from "../compose/stack.ts"
import type {
  Context,
  ContextUse,
  Diagnostic,
  SessionContext,
  Sessions,
  Settings,
  TurnOutcome,
} from "../contracts/context.ts"
import { type AgentEvent, isEvent, type PermissionMode } from "../contracts/events.ts"
import type { Choice, CliCommand } from "../contracts/plugin.ts"
import type { PermissionReply, PermissionRequest, QuestionReply, QuestionRequest } from "../contracts/requests.ts"
import type { Inbox, Slots } from "../contracts/slots.ts"
import { blame, TenonError } from "../errors.ts"
import { fold } from "../log/fold.ts"
import { SessionLog } from "../log/session-log.ts"
import { type Frame, makeContext, makeSessionContext, type SessionFrame } from "../services/context.ts"
import { updateSettings } from "../services/models.ts"
import { inboxOf } from "../services/waiting.ts"
import { contextUse } from "../turn/budget.ts"
import { type CommandTicket, findCommand, submitCommand } from "../turn/commands.ts"
import { type Prompt, type PromptTicket, resume, submitPrompt } from "../turn/runner.ts"
import { type Steps, stepsOf } from "../turn/steps.ts"
import { Core, type HostOptions } from "./core.ts"
import { getSession, sessionsOf } from "./sessions.ts"

/** Many sessions in many directories. Only the methods that say so may boot an instance. */
export class Host {
  readonly sessions: Sessions
  readonly permissions: Inbox<PermissionRequest, PermissionReply>
  readonly questions: Inbox<QuestionRequest, QuestionReply>
  readonly #core: Core
  readonly #lifetime: Lifetime

  private constructor(core: Core, lifetime: Lifetime) {
    this.#core = core
    this.#lifetime = lifetime
    this.sessions = sessionsOf(core)
    this.permissions = inboxOf(core, core.slots.permissionLedger)
    this.questions = inboxOf(core, core.slots.interactions)
  }

  static async start(options: HostOptions): Promise<Host> {
    const stack = await loadStack(options.plugins)
    const container = new SlotContainer(stack)
    const diagnostics: Diagnostic[] = []
    const lifetime = new Lifetime((diagnostic) => diagnostics.push(diagnostic))
    const slots: Partial<Slots> = {}
    try {
      for (const slot of HOST_SLOTS) {
        const loaded = container.filler(slot)
        if (!loaded) continue
        const report = (diagnostic: Diagnostic): void =>
          void diagnostics.push({ plugin: loaded.plugin.name, ...diagnostic })
        const base = { home: options.home, env: options.env, options: loaded.options, report }
        await lifetime.build(loaded, (onClose) => fill(slots, slot, loaded.plugin.slots?.[slot], { ...base, onClose }))
      }
      if (!slots.sessionStore) throw new TenonError("config", "No plugin fills sessionStore.")
      return new Host(new Core(options, { container, slots, store: slots.sessionStore, diagnostics }), lifetime)
    } catch (error) {
      await lifetime.close()
      throw error
    }
  }

  /** Every event of every session, in order, once it is stored. The listener must not block. */
  subscribe(listener: (event: AgentEvent) => void): () => void {
    return this.#core.subscribe(listener)
  }

  /** Boots. Resolves once the input is stored. A `key` that was seen before gives the first input's id. */
  prompt(session: string, prompt: Prompt): Promise<PromptTicket> {
    return this.#inSession(session, (frame) => submitPrompt(frame, prompt))
  }

  /** Boots. Resolves once the command has begun or is stored in the queue. */
  command(session: string, name: string, args = ""): Promise<CommandTicket> {
    return this.#inSession(session, (frame) => submitCommand(frame, name, args))
  }

  /** Boots. */
  contextUse(session: string): Promise<ContextUse> {
    return this.#reading(session, async (frame) => contextUse(frame))
  }

  /** Boots. */
  choices(session: string, name: string): Promise<readonly Choice[]> {
    return this.#inSession(session, async (frame) => {
      const { plugin, value } = findCommand(frame.instance, name)
      return blame(plugin, `in /${name}`, async () => (await value.choices?.(makeSessionContext(frame, plugin))) ?? [])
    })
  }

  /** Boots. Changes the model, effort or profile from the next request on. */
  update(session: string, settings: Settings): Promise<void> {
    return this.#inSession(session, (frame) => updateSettings(frame, settings))
  }

  /** Boots. Goes on with a turn that was parked or whose process died. `reply` answers one of `parked`. */
  resume(session: string, reply?: PermissionReply & { readonly request: string }): Promise<Omit<PromptTicket, "id">> {
    if (reply) this.#core.replies.set(reply.request, { reply: reply.reply, message: reply.message })
    return this.#inSession(session, async (frame) => resume(frame))
  }

  /** The unanswered requests in the logs of a session and its subagents, oldest first. */
  async parked(session: string): Promise<readonly PermissionRequest[]> {
    const { requests, round } = fold(session, await this.sessions.events(session))
    const open = [...(round?.calls.values() ?? [])].filter(({ result }) => !result)
    const own = [...requests.values()].filter(({ callId }) => open.some(({ call }) => call.id === callId))
    const below = await Promise.all(open.map(({ child }) => (child ? this.parked(child) : [])))
    return [...own, ...below.flat()].sort((a, b) => a.time.localeCompare(b.time))
  }

  /** For a subagent that is running, the session at which it surfaces. */
  rootOf(session: string): string | undefined {
    return this.#core.rootOf(session)
  }

  running(session: string): boolean {
    return this.#core.runners.has(session)
  }

  /** Resolves when nothing runs in the session any more, with the outcome of the last turn that it waited for. */
  async idle(session: string): Promise<TurnOutcome | undefined> {
    return this.#core.runners.get(session)?.finished
  }

  /** Resolves once the turn has stopped. Queued prompts stay queued; queued commands are withdrawn. */
  async interrupt(session: string): Promise<void> {
    await getSession(this.#core, session)
    await this.#core.runners.get(session)?.interrupt()
  }

  /** Whether another process is writing the session, as far as the store can tell. */
  async heldElsewhere(session: string): Promise<boolean> {
    return (await this.#core.store.heldElsewhere?.(session)) ?? false
  }

  /** Throws `locked` if another process is writing the session. */
  checkWritable(session: string): Promise<void> {
    return this.#core.log(session).hold(async () => {})
  }

  /** Takes back queued input. False if it has gone in already. */
  withdraw(session: string, id: string): Promise<boolean> {
    return this.#core
      .log(session)
      .appendIf(({ queue }) => queue.some((input) => input.id === id), "input.withdrawn", { id })
  }

  mode(session: string): PermissionMode {
    return this.#core.modes.get(session) ?? this.#core.options.mode ?? "ask"
  }

  /** Like `mode`, but the session must exist, and a subagent has the mode of the session that it works for. */
  async modeOf(session: string): Promise<PermissionMode> {
    return this.mode(await this.#rootFromStore(session))
  }

  /** Holds for the session and its subagents while this host lives. Waiting requests that it allows go ahead. */
  async setMode(session: string, mode: PermissionMode): Promise<void> {
    const root = await this.#rootFromStore(session)
    if (root !== session) throw new TenonError("invalid", `A subagent has its session's mode. Set that of ${root}.`)
    this.#core.modes.set(session, mode)
    this.#core.publish({ type: "mode.changed", session, data: { mode } })
    const waiting = await this.permissions.forSession(session)
    await Promise.allSettled(waiting.map(({ id }) => this.#core.rechecks.get(id)?.()))
  }

  /** Boots. Lends the host a plugin's view of a directory. `cli` are its plugins' subcommands. */
  inDirectory<T>(directory: string, work: (context: Context, cli: readonly BoundCli[]) => Promise<T>): Promise<T> {
    return this.#core.instances.use(directory, (instance) => {
      const frame: Frame = { instance, signal: instance.signal }
      const cli = instance.stack.flatMap(({ plugin }) =>
        (plugin.cli ?? []).map((command) => ({
          plugin: plugin.name,
          command,
          context: makeContext(frame, plugin.name),
        })),
      )
      return work(makeContext(frame, "host"), cli)
    })
  }

  /** Boots. Lends the host a plugin's view of a session, whose writer it holds meanwhile. */
  inSession<T>(session: string, work: (context: SessionContext) => Promise<T>): Promise<T> {
    return this.#inSession(session, (frame) => work(makeSessionContext(frame, "host")))
  }

  /** Boots. Lends the host the steps of a turn one by one, to play a recorded session into this one. */
  stepThrough<T>(session: string, work: (steps: Steps) => Promise<T>): Promise<T> {
    return this.#inSession(session, (frame) => work(stepsOf(frame)))
  }

  get instances(): { readonly boots: number; readonly open: readonly string[] } {
    return { boots: this.#core.instances.boots, open: this.#core.instances.open }
  }

  async closeInstance(directory: string): Promise<boolean> {
    const { instances, options } = this.#core
    return instances.close(instances.open.includes(directory) ? directory : (await options.locate(directory)).directory)
  }

  /** Stops every turn, rejects what waits, flushes the logs and releases every plugin. */
  async close(): Promise<void> {
    await this.#core.instances.closeAll()
    this.#core.forgetAll()
    await this.#lifetime.close()
  }

  async #rootFromStore(session: string): Promise<string> {
    if ((await getSession(this.#core, session)).parent === undefined) return session
    const [first] = await this.sessions.events(session)
    return (first && isEvent(first, "session.created") && first.data.root) || session
  }

  /** For work that writes nothing. It takes no lock, so another process may be writing the session. */
  async #reading<T>(session: string, work: (frame: SessionFrame) => Promise<T>): Promise<T> {
    const log = new SessionLog(session, this.#core.store, this.#core.publish, () => {})
    log.state = fold(session, await log.read())
    const { directory } = log.state.created
    return this.#core.instances.use(directory, (instance) => work({ instance, log, signal: instance.signal }))
  }

  #inSession<T>(session: string, work: (frame: SessionFrame) => Promise<T>): Promise<T> {
    const log = this.#core.log(session)
    return log.hold(() =>
      this.#core.instances.use(log.state.created.directory, (instance) =>
        work({ instance, log, signal: instance.signal }),
      ),
    )
  }
}

export interface BoundCli {
  readonly plugin: string
  readonly command: CliCommand
  readonly context: Context
}
