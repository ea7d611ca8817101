// Keeps views current. Each follower holds a fixed number of connections, since a browser allows only six.
import type { Client } from "../client/client.ts"
import { hasData, type StreamEvent } from "../client/types.ts"
import { emptyInbox, type InboxView, inboxFor, reduceInbox } from "./inbox.ts"
import { reduceAll } from "./reduce.ts"
import { emptyView, type SessionView } from "./state.ts"

interface Link {
  /** False until the first state has come, and while the server is away. */
  readonly connected: boolean
  /** Following has ended for good: the token is wrong, or the session is gone. */
  readonly error?: Error
}

/** A session with all that surfaces in it. `permissions` and `questions` can be answered, and include its descendants'. */
export interface Family extends InboxView, Link {
  readonly view: SessionView
  /** The subagents, at any depth, by the id in a tool item's `child`. */
  readonly children: Readonly<Record<string, SessionView>>
}

export interface Following<State> {
  readonly current: State
  /** Resolves once `current` has caught up, or following has ended. */
  readonly ready: Promise<void>
  stop(): void
}

class Follower<State extends Link> implements Following<State> {
  current: State
  readonly ready: Promise<void>
  readonly signal: AbortSignal
  readonly #abort = new AbortController()
  readonly #onChange: (state: State) => void
  #caughtUp = (): void => {}

  constructor(state: State, onChange: (state: State) => void) {
    this.current = state
    this.#onChange = onChange
    this.signal = this.#abort.signal
    this.ready = new Promise((resolve) => {
      this.#caughtUp = resolve
    })
  }

  readonly stop = (): void => {
    this.#abort.abort()
    this.#caughtUp()
  }

  set(change: Partial<State> | Link): void {
    if (this.signal.aborted) return
    this.current = { ...this.current, ...change }
    this.#onChange(this.current)
    if (this.current.connected) this.#caughtUp()
  }

  readonly onConnection = (connected: boolean): void => {
    if (!connected && this.current.connected) this.set({ connected })
  }

  readonly fail = (cause: unknown): void => {
    this.set({ connected: false, error: cause instanceof Error ? cause : new Error(String(cause)) })
    this.stop()
  }

  read(events: AsyncIterable<StreamEvent>, take: (event: StreamEvent) => void): void {
    const loop = async (): Promise<void> => {
      for await (const event of events) take(event)
    }
    loop().catch(this.fail)
  }
}

/** Every waiting request and questionnaire on the server. It boots nothing. */
export function followInbox(client: Client, onChange: (inbox: InboxView & Link) => void): Following<InboxView & Link> {
  const follower = new Follower<InboxView & Link>({ ...emptyInbox, connected: false }, onChange)
  const { signal, onConnection } = follower
  follower.read(client.events({ requests: true, sync: true }, { signal, onConnection }), (event) =>
    follower.set({ ...reduceInbox(follower.current, event), connected: true }),
  )
  return follower
}

const REREAD_MS = 1000

const hasEnded = (view?: SessionView): boolean =>
  view?.lastTurn !== undefined && !view.running && !view.resumable && !view.elsewhere

const spawnedBy = (event: StreamEvent): string | undefined =>
  hasData(event) && event.type === "session.spawned" ? event.data.session : undefined

/**
 * A session and its subagents. Events that come together make one call of `onChange`. It boots nothing.
 * `onInbox` hears what `followInbox` would, with no further connection.
 */
export function followSession(
  client: Client,
  id: string,
  onChange: (family: Family) => void,
  onInbox?: (inbox: InboxView) => void,
): Following<Family> {
  const follower = new Follower<Family>(
    { view: emptyView(id), children: {}, ...emptyInbox, connected: false },
    onChange,
  )
  const { signal } = follower
  const synced = { session: false, inbox: false }
  let inbox = emptyInbox
  let mine = emptyInbox
  /** Events that are not applied yet, by session. */
  const pending = new Map<string, StreamEvent[]>()
  /** Subagents whose stored events must be read before their live ones are applied. */
  const behind = new Map<string, Promise<void>>()
  const children = new Set<string>()
  let scheduled = false
  let reading = Promise.resolve()
  let rereading: ReturnType<typeof setTimeout> | undefined
  signal.addEventListener("abort", () => clearTimeout(rereading))

  const flush = (): void => {
    scheduled = false
    if (!synced.session || !synced.inbox) return
    let { view, children: views } = follower.current
    for (const [session, events] of pending) {
      if (behind.has(session)) continue
      pending.delete(session)
      if (session === id) view = reduceAll(view, events)
      else views = { ...views, [session]: reduceAll(views[session] ?? emptyView(session), events) }
    }
    follower.set({ view, children: views, ...mine, connected: true })
    if (view.elsewhere || Object.values(views).some(({ elsewhere }) => elsewhere)) reread()
  }
  const schedule = (): void => {
    if (!scheduled) setTimeout(flush, 0)
    scheduled = true
  }
  const push = (event: StreamEvent): void => {
    const events = pending.get(event.session) ?? []
    events.push(event)
    pending.set(event.session, events)
    schedule()
  }

  const catchUp = async (child: string): Promise<void> => {
    const stored: StreamEvent[] = []
    const after = follower.current.children[child]?.seq
    pending.delete(child)
    try {
      for await (const event of client.session.events(child, { after, sync: true }, { signal })) {
        stored.push(event)
        notice(event)
        if (event.type === "session.synced") break
      }
    } catch {
      // A subagent's session may have been deleted. Its parent is still worth showing.
    }
    const live = pending.get(child) ?? []
    const last = stored.findLast((event) => "seq" in event)?.seq ?? 0
    // Deltas that came before an event which has been read are out of date.
    const stale = live.findLastIndex((event) => "seq" in event && event.seq <= last)
    pending.set(child, [...stored, ...live.slice(stale + 1)])
  }
  const load = (child: string): void => {
    const loading: Promise<void> = reading.then(async () => {
      // Reading before the live stream is open would leave a gap. Its opening loads every subagent again.
      if (!synced.inbox || behind.get(child) !== loading) return
      await catchUp(child)
      if (behind.get(child) === loading) behind.delete(child)
      schedule()
    })
    reading = loading
    behind.set(child, loading)
  }
  /** The live stream has nothing of subagents that another process runs. */
  const reread = (): void => {
    if (signal.aborted) return
    rereading ??= setTimeout(() => {
      rereading = undefined
      for (const child of children) if (!behind.has(child) && !hasEnded(follower.current.children[child])) load(child)
    }, REREAD_MS)
  }
  const notice = (event: StreamEvent): void => {
    const child = spawnedBy(event)
    if (child === undefined || children.has(child)) return
    children.add(child)
    load(child)
  }
  const linkOf = (stream: keyof typeof synced) => ({
    signal,
    onConnection(connected: boolean): void {
      synced[stream] = false
      follower.onConnection(connected)
    },
  })

  follower.read(client.session.events(id, { sync: true }, linkOf("session")), (event) => {
    synced.session ||= event.type === "session.synced"
    notice(event)
    push(event)
  })
  follower.read(client.events({ within: id, sync: true }, linkOf("inbox")), (event) => {
    const next = reduceInbox(inbox, event)
    if (next !== inbox) {
      inbox = next
      mine = inboxFor(inbox, id)
      onInbox?.(inbox)
      schedule()
    }
    if (event.type === "inbox.synced") {
      synced.inbox = true
      for (const child of [...children].reverse()) load(child)
    } else if (children.has(event.session)) {
      notice(event)
      push(event)
    }
  })
  return follower
}
