import { TenonError } from "../errors.ts"
import type { Core, Place } from "./core.ts"
import { Instance } from "./instance.ts"

const DEFAULT_IDLE_MS = 5 * 60_000

interface Entry {
  readonly booting: Promise<Instance>
  readonly users: Set<Promise<unknown>>
  timer?: ReturnType<typeof setTimeout>
}

/** Boots each directory's instance on first need, once however many callers race, and closes it when idle. */
export class Instances {
  boots = 0
  readonly #core: Core
  readonly #entries = new Map<string, Entry>()
  readonly #closing = new Set<Promise<void>>()
  #closed = false

  constructor(core: Core) {
    this.#core = core
  }

  get open(): readonly string[] {
    return [...this.#entries.keys()]
  }

  /** The instance stays open until `work` settles. */
  async use<T>(directory: string, work: (instance: Instance) => Promise<T>): Promise<T> {
    const place = await this.#core.options.locate(directory)
    if (this.#closed) throw new TenonError("conflict", "The agent is closed.")
    const entry = this.#entries.get(place.directory) ?? this.#boot(place)
    return this.#track(place.directory, entry, entry.booting.then(work))
  }

  /** Keeps an instance that is in use open for work that outlives its caller. */
  keep(instance: Instance, work: Promise<unknown>): void {
    const { directory } = instance.place
    const entry = this.#entries.get(directory)
    const kept = entry ? this.#track(directory, entry, work) : work
    kept.catch(() => {})
  }

  /** Stops what runs there, waits for it, and releases what the plugins acquired. */
  async close(directory: string): Promise<boolean> {
    const entry = this.#entries.get(directory)
    if (!entry) return false
    this.#entries.delete(directory)
    clearTimeout(entry.timer)
    const closing = (async () => {
      const instance = await entry.booting.catch(() => undefined)
      instance?.halt()
      await Promise.allSettled(entry.users)
      await instance?.release()
    })()
    this.#closing.add(closing)
    await closing.finally(() => this.#closing.delete(closing))
    return true
  }

  async closeAll(): Promise<void> {
    this.#closed = true
    await Promise.all([...this.#closing, ...this.open.map((directory) => this.close(directory))])
  }

  #boot(place: Place): Entry {
    this.boots += 1
    const entry: Entry = { booting: Instance.boot(this.#core, place), users: new Set() }
    this.#entries.set(place.directory, entry)
    entry.booting.catch(() => this.#entries.get(place.directory) === entry && this.#entries.delete(place.directory))
    return entry
  }

  #track<T>(directory: string, entry: Entry, work: Promise<T>): Promise<T> {
    clearTimeout(entry.timer)
    entry.users.add(work)
    return work.finally(() => {
      entry.users.delete(work)
      if (entry.users.size > 0 || this.#entries.get(directory) !== entry) return
      entry.timer = setTimeout(() => this.close(directory), this.#core.options.idleMs ?? DEFAULT_IDLE_MS).unref()
    })
  }
}
