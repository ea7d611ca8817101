// One backend and the conversation on it, from start-up to leaving.
import type { TuiOptions } from "../options.ts"
import { shellWord } from "../text.ts"
import type { Ui } from "../ui.ts"
import { type Backend, findSession, openBackend, startingDirectory } from "./backend.ts"
import { Conversation } from "./conversation.ts"

export class Visit {
  readonly conversation: Conversation
  readonly #ui: Ui
  readonly #options: TuiOptions
  readonly #playDemo: () => void
  #backend: Promise<Backend> | undefined

  constructor(ui: Ui, options: TuiOptions, playDemo: () => void) {
    const { model, effort, profile, yes } = options.flags ?? {}
    this.conversation = new Conversation(
      startingDirectory(options),
      { model, effort, profile },
      yes ? "yes" : undefined,
    )
    this.#ui = ui
    this.#options = options
    this.#playDemo = playDemo
  }

  async start(): Promise<void> {
    const options = this.#options
    this.#backend = openBackend(options, options.env ?? this.#ui.env)
    const { client } = await this.#backend
    const session = await findSession(client, options)
    const directory = session?.directory ?? this.conversation.directory
    if (!options.attach) await (await import("../setup/trust.tsx")).askTrust(this.#ui, directory)
    const { model, providers } = await this.conversation.connect(client, directory)
    const named = session !== undefined || options.flags?.model !== undefined
    if (options.setup || (!model && providers.length > 0 && !named)) await this.setUpModel()
    await this.conversation.begin(client, session?.id)
  }

  /** A remote server's keys are its own business. */
  async setUpModel(): Promise<void> {
    const { conversation } = this
    const backend = await this.#backend
    const status = conversation.status()
    if (!backend?.restart || !status) return
    const outcome = await (await import("../setup/first-run.tsx")).firstRun(this.#ui, status)
    if (outcome === "demo") this.#playDemo()
    if (typeof outcome !== "object") return
    await backend.restart()
    const { client } = backend
    const { directory } = conversation
    const offered = await client.instance.models({ directory })
    const model = outcome.model ?? offered.find(({ provider }) => provider === outcome.provider)?.name
    conversation.prefer({ model: this.#options.flags?.model ?? model })
    await conversation.connect(client, directory)
    this.#ui.say("Saved. To change it later: tenon --setup")
  }

  /** The command that opens this session again. It never holds the token. */
  get resumeCommand(): string | undefined {
    const { kept } = this.conversation
    const url = this.#options.attach?.url.replace(/\/?#.*/, "")
    return kept && `tenon ${url ? `attach ${shellWord(url)} ` : ""}--session ${shellWord(kept)}`
  }

  async close(): Promise<void> {
    await this.conversation.leave()
    await (await this.#backend?.catch(() => undefined))?.close()
  }
}
