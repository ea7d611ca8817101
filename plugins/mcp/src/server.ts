// One configured server through its life: started in the background, named when it fails, reconnected on next use.
import {
  type CapabilityEntry,
  type Diagnostic,
  jsonSchemaParameters,
  type McpServerConfig,
  messageOf,
  redact,
  type SetupContext,
  TenonError,
  type Tool,
  type ToolContext,
  type ToolResult,
} from "@tenon/sdk"
import type { Connection } from "./connection.ts"
import { ServerProcess, within } from "./process.ts"
import { resolveTarget, type Target } from "./target.ts"
import type { RemoteTool } from "./tools.ts"

export interface Timeouts {
  readonly startSeconds: number
  readonly callSeconds: number
}

/** A search waits this long from a server's start, and after that only a moment. */
const PATIENCE_MS = 4000
const MOMENT_MS = 1000

/** One attempt to reach the server. */
interface Link {
  readonly target: Target
  readonly process?: ServerProcess
  readonly since: number
  connecting?: Promise<Connection>
  connection?: Connection
  /** The listing under way. Listings run one after another, so that an older one never overwrites a newer. */
  listing?: Promise<unknown>
  ready?: boolean
  failure?: TenonError
}

export class Server {
  readonly name: string
  /** They stay after a failure, so that the model can still find a tool and so reconnect. */
  entries: readonly CapabilityEntry[] = []
  #tools: readonly RemoteTool[] = []
  readonly #config: McpServerConfig
  readonly #timeouts: Timeouts
  readonly #context: SetupContext
  readonly #changed: () => void
  readonly #endings = new Set<Promise<unknown>>()
  #link?: Link
  #tried = false
  #closed = false

  constructor(name: string, config: McpServerConfig, timeouts: Timeouts, context: SetupContext, changed: () => void) {
    this.name = name
    this.#config = config
    this.#timeouts = timeouts
    this.#context = context
    this.#changed = changed
  }

  /** Starts the process, the first time only, without loading the client. */
  async launch(): Promise<void> {
    try {
      const process = this.#tried ? undefined : this.#open().process
      if (process && process.child.pid === undefined) await process.ended
    } catch {
      // It has been reported.
    }
  }

  /** Connects in the background, unless the last attempt failed. */
  begin(): void {
    void this.launch()
    if (this.#link) this.#connected().catch(() => {})
  }

  retry(): void {
    this.#tried = this.#link !== undefined
    this.begin()
  }

  get isStarting(): boolean {
    return this.#link !== undefined && !this.#link.ready
  }

  /** Waits briefly for a start or a listing that is under way. */
  async settle(purpose: "search" | "activation"): Promise<void> {
    this.begin()
    const link = this.#link
    if (!link) return
    // Pins are activated one by one at each prompt, so their moments would add up.
    const wait = Math.max(
      purpose === "search" || link.ready ? MOMENT_MS : 0,
      link.since + PATIENCE_MS - performance.now(),
    )
    await within(wait, Promise.allSettled([link.connecting, link.listing]))
    if (link.ready || link.failure) return
    this.#context.report({ level: "warning", message: this.#say("is still starting, so its tools are not found yet.") })
  }

  async check(): Promise<Diagnostic[]> {
    try {
      await this.#connected()
      return [
        {
          level: "info",
          message: this.#say(`is connected, with ${this.#tools.length} tool${this.#tools.length === 1 ? "" : "s"}.`),
        },
      ]
    } catch {
      return [{ level: "error", message: this.#say("cannot be used."), remedy: this.#remedy }]
    }
  }

  async tool(id: string): Promise<Tool<Record<string, unknown>>> {
    await this.#connected()
    await this.#link?.listing
    const remote = this.#tools.find(({ entry }) => entry.id === id)
    if (!remote) throw new TenonError("not_found", this.#say(`no longer offers ${id}.`))
    return {
      name: remote.callName,
      description: remote.entry.description,
      parameters: jsonSchemaParameters(remote.schema),
      readOnly: remote.readOnly,
      effects: (args) =>
        (remote.entry.needs ?? []).map((need) => ({
          ...need,
          preview: () => ({ kind: "text", text: JSON.stringify(args, undefined, 2) }),
        })),
      run: (args, context) => this.#call(remote, args, context, true),
    }
  }

  async close(): Promise<void> {
    this.#closed = true
    if (this.#link) this.#drop(this.#link, "was closed")
    await Promise.all(this.#endings)
  }

  #say(text: string): string {
    return `MCP server "${this.name}" ${text}`
  }

  get #remedy(): string {
    return `Check "mcpServers.${this.name}" in the configuration. tenon doctor says more, and /reload tries again.`
  }

  #fail(problem: string): TenonError {
    const message = this.#say(`${problem.replace(/\.$/, "")}.`)
    if (!this.#closed) this.#context.report({ level: "warning", message, remedy: this.#remedy })
    return new TenonError("plugin", message)
  }

  #open(): Link {
    if (this.#closed) throw this.#fail("was closed")
    this.#tried = true
    try {
      const target = resolveTarget(this.#config, this.#context)
      const process = target.kind === "stdio" ? new ServerProcess(target) : undefined
      const link: Link = { target, process, since: performance.now() }
      void process?.ended.then((how) => this.#drop(link, how))
      this.#link = link
      return link
    } catch (error) {
      throw this.#fail(`cannot be started: ${messageOf(error)}`)
    }
  }

  /** Ends a link, once, and gives the error for whoever was using it. */
  #drop(link: Link, problem: string): TenonError {
    if (link.failure) return link.failure
    link.failure = this.#fail(redact(problem, link.target.secrets).replace(/\s+/g, " ").slice(0, 400))
    this.#link = undefined
    const lastWords = redact(link.process?.stderr ?? "", link.target.secrets)
      .trim()
      .slice(-600)
    if (lastWords && !this.#closed)
      this.#context.report({ level: "info", message: this.#say(`last wrote: ${lastWords}`) })
    const ending = Promise.allSettled([link.connection?.close(), link.process?.end()])
    this.#endings.add(ending)
    void ending.then(() => this.#endings.delete(ending))
    return link.failure
  }

  async #connected(): Promise<Connection> {
    const link = this.#link ?? this.#open()
    link.connecting ??= this.#connect(link)
    return link.connecting
  }

  async #connect(link: Link): Promise<Connection> {
    const { startSeconds } = this.#timeouts
    const start = async (): Promise<Connection> => {
      const { Connection } = await import("./connection.ts")
      if (link.failure) throw link.failure
      const connection = new Connection(link.target, link.process, startSeconds * 1000)
      link.connection = connection
      await connection.open({
        onListChanged: () => void this.#relist(link, connection),
        onLost: (problem) => void this.#drop(link, problem),
      })
      const listing = this.#list(connection)
      link.listing = listing.catch(() => {})
      await listing
      return connection
    }
    let problem = `timed out: it did not start within ${startSeconds} s`
    try {
      const connection = await within(startSeconds * 1000, start())
      link.ready = connection !== undefined
      if (connection) return connection
    } catch (error) {
      problem = `could not be connected: ${messageOf(error)}`
    }
    throw this.#drop(link, problem)
  }

  #relist(link: Link, connection: Connection): void {
    const failed = (error: unknown): void => {
      if (!link.failure) this.#fail(`could not list its tools: ${redact(messageOf(error), link.target.secrets)}`)
    }
    link.listing = Promise.allSettled([link.connecting, link.listing])
      .then(() => this.#list(connection))
      .catch(failed)
  }

  async #list(connection: Connection): Promise<void> {
    const { tools, notices } = await connection.listTools(this.name)
    for (const notice of notices) this.#context.report({ level: "warning", message: this.#say(notice) })
    if (JSON.stringify(tools) === JSON.stringify(this.#tools)) return
    this.#tools = tools
    this.entries = tools.map(({ entry }) => entry)
    this.#changed()
  }

  async #call(
    tool: RemoteTool,
    args: Record<string, unknown>,
    context: ToolContext,
    first: boolean,
  ): Promise<ToolResult> {
    const connection = await this.#connected()
    const link = this.#link
    const outcome = await connection.call(tool, args, this.#timeouts.callSeconds, context)
    if ("result" in outcome) return outcome.result
    if (!outcome.lost) throw new Error(this.#say(redact(outcome.problem, link?.target.secrets ?? [])))
    const failure = link && this.#drop(link, outcome.problem)
    if (outcome.notRun && first) return this.#call(tool, args, context, false)
    const effect = outcome.notRun ? "The call did not run." : "The call may or may not have had its effect."
    throw new Error(`${failure?.message ?? this.#say("was lost.")} ${effect} It is reconnected on next use.`)
  }
}
