import type { SessionInfo } from "@tenon/sdk/client"
import { createEffect, createMemo, createSignal, type JSX, Show } from "solid-js"
import { InboxLink } from "./header.tsx"
import { waitingIn } from "./inbox/requests.tsx"
import { usePage } from "./page.ts"
import { Icon, IconButton } from "./parts/icon.tsx"
import { Keyed } from "./parts/keyed.tsx"
import { linkTo } from "./state/router.ts"
import { load, save } from "./state/storage.ts"
import { age, baseName, hasWords, UNTITLED } from "./text.ts"

const SHOWN = 8

function Project(props: { path: string; sessions: readonly SessionInfo[]; waiting: ReadonlySet<string> }): JSX.Element {
  const { router, sessions, start, fail } = usePage()
  const [all, setAll] = createSignal(false)
  const stateOf = ({ id, running }: SessionInfo): string =>
    props.waiting.has(id) ? "waiting" : running ? "running" : ""
  const shown = createMemo(() =>
    props.sessions.filter((session, at) => all() || at < SHOWN || stateOf(session) || session.id === router.session()),
  )
  return (
    <section aria-label={props.path}>
      <div class="row project">
        <h2 class="grow clip" title={props.path}>
          {baseName(props.path)}
        </h2>
        <IconButton icon="plus" label={`New session in ${props.path}`} onClick={() => start(props.path).catch(fail)} />
      </div>
      <Keyed each={shown()} by={({ id }) => id}>
        {(session) => (
          <a
            class="row entry session-link"
            href={linkTo({ session: session().id })}
            title={`${session().title}\n${session().directory}`}
            aria-current={router.session() === session().id ? "page" : undefined}
          >
            <span class="grow clip">{session().title || UNTITLED}</span>
            <Show
              when={stateOf(session())}
              fallback={<small class="muted">{age(session().updatedAt, sessions.now())}</small>}
            >
              {(state) => <span class={`dot ${state()}`} role="img" aria-label={state()} />}
            </Show>
          </a>
        )}
      </Keyed>
      <Show when={props.sessions.length - shown().length}>
        {(hidden) => (
          <button type="button" class="row entry muted" onClick={() => setAll(true)}>
            {hidden()} more
          </button>
        )}
      </Show>
    </section>
  )
}

function ThemeChoice(): JSX.Element {
  const [theme, setTheme] = createSignal(load("localStorage", "theme"))
  createEffect(() => {
    document.documentElement.dataset.theme = theme()
    save("localStorage", "theme", theme())
  })
  return (
    <select aria-label="Theme" value={theme()} onChange={(event) => setTheme(event.currentTarget.value)}>
      <option value="">System theme</option>
      <option value="light">Light theme</option>
      <option value="dark">Dark theme</option>
    </select>
  )
}

/** The arrows walk from the search field through the sessions, and Enter in the field opens the first. */
function walk(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("#find, .session-link")]
  const at = event.target instanceof HTMLElement ? stops.indexOf(event.target) : -1
  if (at < 0 || event.isComposing) return
  if (event.key === "Enter" && at === 0) stops[1]?.click()
  else if (event.key === "ArrowDown") stops[at + 1]?.focus()
  else if (event.key === "ArrowUp") stops[at - 1]?.focus()
  else return
  event.preventDefault()
}

export function Sidebar(): JSX.Element {
  const { sessions, live, router, setDrawer } = usePage()
  const [query, setQuery] = createSignal("")
  const waiting = createMemo(
    () => new Set(waitingIn(live.inbox()).flatMap((asked) => [asked.session, ...asked.ancestors])),
  )
  // Projects go by name, so that they do not move while their sessions work.
  const projects = createMemo(() => {
    const found = sessions.list().filter(({ title, directory, id }) => hasWords(`${title} ${directory} ${id}`, query()))
    return [...Map.groupBy(found, sessions.projectOf)].sort(([a], [b]) => baseName(a).localeCompare(baseName(b)))
  })
  return (
    <nav
      class="sidebar"
      aria-label="Sessions"
      onKeyDown={walk}
      onClick={({ target }) => target.closest("a") && setDrawer(false)}
    >
      <p class="brand">
        <Icon name="logo" /> Tenon
      </p>
      <a
        class="row entry"
        href={linkTo("start")}
        aria-current={router.session() || router.inbox() ? undefined : "page"}
      >
        <Icon name="plus" /> New session
      </a>
      <InboxLink class="row entry" />
      <input
        id="find"
        type="search"
        aria-label="Find a session"
        placeholder="Find a session"
        onInput={(event) => setQuery(event.currentTarget.value)}
      />
      <div class="projects">
        <Keyed each={projects()} by={([path]) => path}>
          {(project) => <Project path={project()[0]} sessions={project()[1]} waiting={waiting()} />}
        </Keyed>
        <Show when={projects().length === 0 && live.connected()}>
          <p class="entry muted">{query() ? "No session matches." : "No sessions yet."}</p>
        </Show>
        <Show when={sessions.hasMore()}>
          <button type="button" class="row entry muted" onClick={sessions.showMore}>
            Load older sessions
          </button>
        </Show>
      </div>
      <ThemeChoice />
    </nav>
  )
}
