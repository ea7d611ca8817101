// The list of sessions. It is polled, since a stream of every session's events would cost far more.
import type { SessionInfo } from "@tenon/sdk/client"
import { type Accessor, createEffect, createMemo, createSignal, on } from "solid-js"
import { createStore } from "solid-js/store"
import type { Access } from "./access.ts"
import type { Live } from "./live.ts"

const PAGE = 200
const POLL_MS = 3000

export interface Sessions {
  /** Those with no parent, the last updated first. */
  readonly list: Accessor<readonly SessionInfo[]>
  readonly hasMore: Accessor<boolean>
  readonly now: Accessor<number>
  showMore(): void
  /** These two are fetched on first use, and give a stand-in until then. */
  projectOf(session: SessionInfo): string
  titleOf(id: string): string
}

export function createSessions(access: Access, live: Live): Sessions {
  const [list, setList] = createSignal<readonly SessionInfo[]>([])
  const [pages, setPages] = createSignal(1)
  const [hasMore, setHasMore] = createSignal(false)
  const [now, setNow] = createSignal(Date.now())
  const [projects, setProjects] = createStore<Record<string, string>>({})
  const [titles, setTitles] = createStore<Record<string, string>>({})
  const asked = new Set<string>()
  let lookups = Promise.resolve()
  let latest = 0

  async function read(): Promise<void> {
    const mine = ++latest
    const found: SessionInfo[] = []
    let cursor: string | undefined
    for (let page = 0; page < pages() && (page === 0 || cursor); page++) {
      const { data, next } = await access.client().session.list({ top: true, limit: PAGE, cursor })
      found.push(...data)
      cursor = next
    }
    if (mine !== latest) return
    setList(found)
    setHasMore(cursor !== undefined)
    setNow(Date.now())
  }

  // A lost server or token is told by the streams, and the next poll tries again.
  const refresh = (): void => void (live.connected() && read().catch(() => {}))

  /** One at a time, to leave connections free for what the user does. */
  function lookUp(key: string, id: string): void {
    if (asked.has(key)) return
    asked.add(key)
    lookups = lookups
      .then(async () => {
        const { directory, project, title } = await access.client().session.get(id)
        setProjects(directory, project)
        setTitles(id, title)
      })
      .catch(() => {})
  }

  const changes = createMemo(() => {
    const view = live.family()?.view
    const { permissions, questions } = live.inbox()
    return [
      live.connected(),
      pages(),
      view?.id,
      view?.title,
      view?.running,
      permissions.length,
      questions.length,
    ].join()
  })
  createEffect(on(changes, refresh))
  createEffect(on(live.connected, () => asked.clear()))
  setInterval(() => document.hidden || refresh(), POLL_MS)

  return {
    list,
    hasMore,
    now,
    showMore: () => setPages(pages() + 1),
    projectOf({ id, directory }) {
      if (projects[directory] === undefined) lookUp(directory, id)
      return projects[directory] ?? directory
    },
    titleOf(id) {
      const title = list().find((session) => session.id === id)?.title ?? titles[id]
      if (title === undefined) lookUp(id, id)
      return title ?? ""
    },
  }
}
