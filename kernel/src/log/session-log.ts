import {
  type AgentEvent,
  EVENT_VERSION,
  type EventData,
  type EventType,
  isEventType,
  isKnownEvent,
  type LiveEvent,
  type StoredEvent,
} from "../contracts/events.ts"
import type { SessionStore, SessionWriter } from "../contracts/slots.ts"
import { TenonError } from "../errors.ts"
import { wellFormedJson } from "../text.ts"
import { fold, foldEvent } from "./fold.ts"
import { SessionState } from "./state.ts"

/** The data goes through JSON first, so that this process folds exactly what a later one will read. */
export function makeEvent(session: string, seq: number, type: string, data: unknown): StoredEvent {
  const copy: unknown = JSON.parse(wellFormedJson(JSON.stringify(data ?? {})))
  const event = { v: EVENT_VERSION, seq, time: new Date().toISOString(), session, type, data: copy }
  if (isEventType(type) && !isKnownEvent(event)) throw new TenonError("internal", `Refused a malformed ${type} event.`)
  return event
}

/** A session's one writer in this host. It holds the store's lock only while someone holds the log. */
export class SessionLog {
  readonly id: string
  state: SessionState
  readonly #store: SessionStore
  readonly #publish: (event: AgentEvent) => void
  readonly #onIdle: () => void
  #writer?: SessionWriter
  #holders = 0
  #tail: Promise<unknown> = Promise.resolve()

  constructor(id: string, store: SessionStore, publish: (event: AgentEvent) => void, onIdle: () => void) {
    this.id = id
    this.state = new SessionState(id)
    this.#store = store
    this.#publish = publish
    this.#onIdle = onIdle
  }

  get held(): boolean {
    return this.#holders > 0
  }

  async hold<T>(work: () => Promise<T>): Promise<T> {
    this.#holders += 1
    try {
      await this.#inOrder(() => this.#open())
      return await work()
    } finally {
      this.#holders -= 1
      if (this.#holders === 0) await this.#inOrder(() => this.#release())
    }
  }

  append<T extends EventType>(type: T, data: EventData<T>): Promise<StoredEvent> {
    return this.appendAny(type, data)
  }

  appendAny(type: string, data: unknown): Promise<StoredEvent> {
    return this.#writer ? this.#inOrder(() => this.#write(type, data)) : this.hold(() => this.appendAny(type, data))
  }

  /** Checks and appends as one step, so that two callers cannot both pass the check. */
  appendIf<T extends EventType>(test: (state: SessionState) => boolean, type: T, data: EventData<T>): Promise<boolean> {
    return this.hold(() => this.#inOrder(async () => test(this.state) && (await this.#write(type, data)) !== undefined))
  }

  emit(event: LiveEvent): void {
    this.#publish(event)
  }

  async read(after = 0): Promise<readonly StoredEvent[]> {
    return this.#store.read(this.id, after)
  }

  flush(): Promise<void> {
    return this.#inOrder(async () => this.#writer?.flush())
  }

  #inOrder<T>(step: () => Promise<T>): Promise<T> {
    const result = this.#tail.then(step)
    this.#tail = result.catch(() => {})
    return result
  }

  /** Catches up with what other processes wrote since the state was folded. */
  async #open(): Promise<SessionWriter> {
    if (this.#writer) return this.#writer
    const writer = await this.#store.open(this.id, this.state.seq)
    try {
      if (this.state.seq === 0) this.state = fold(this.id, writer.events)
      else if (writer.events.length > 0) this.state = fold(this.id, await this.read())
    } catch (error) {
      await writer.close()
      throw error
    }
    // Only the methods are kept, so that the events can be collected.
    this.#writer = {
      events: [],
      append: writer.append.bind(writer),
      flush: writer.flush.bind(writer),
      close: writer.close.bind(writer),
    }
    if (writer.mended) await this.#write("notice", { level: "warning", message: writer.mended })
    await this.#closeOrphans()
    return this.#writer
  }

  /** Whoever waits holds the log, so what is still open belongs to a dead process. Only an open call will ask again. */
  async #closeOrphans(): Promise<void> {
    const { requests, questions, round } = this.state
    for (const { id, location, callId = "" } of [...requests.values(), ...questions.values()]) {
      const call = round?.calls.get(callId)
      if (call && !call.result) continue
      if (questions.has(id)) await this.#write("question.replied", { id, location, cause: "closed" })
      else await this.#write("permission.replied", { id, location, reply: "reject", cause: "closed" })
    }
  }

  async #write(type: string, data: unknown): Promise<StoredEvent> {
    const writer = this.#writer ?? (await this.#open())
    const event = makeEvent(this.id, this.state.seq + 1, type, data)
    await writer.append([event])
    if (type === "history.rewound") this.state = fold(this.id, await this.read())
    else foldEvent(this.state, event)
    this.#publish(event)
    return event
  }

  async #release(): Promise<void> {
    if (this.#holders > 0) return
    const writer = this.#writer
    this.#writer = undefined
    this.#onIdle()
    await writer?.close()
  }
}
