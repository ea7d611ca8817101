import { type Family, isBusy } from "@tenon/sdk/client"
import { createSignal, For, type JSX, Show } from "solid-js"
import { Header } from "../header.tsx"
import { messageOf, usePage } from "../page.ts"
import { Dialog } from "../parts/dialog.tsx"
import { IconButton } from "../parts/icon.tsx"
import { createPicker } from "../parts/picker.tsx"
import { linkTo } from "../state/router.ts"
import { UNTITLED } from "../text.ts"
import { Composer } from "./composer.tsx"
import { Queue } from "./queue.tsx"
import { createScroll } from "./scroll.ts"
import { StatusBar } from "./status-bar.tsx"
import { createSubmit } from "./submit.ts"
import { Transcript } from "./transcript.tsx"

function Delete(props: { id: string }): JSX.Element {
  const { client, router, drafts, fail } = usePage()
  const [asking, setAsking] = createSignal(false)
  async function remove(): Promise<void> {
    const { id } = props
    setAsking(false)
    await client().session.delete(id)
    drafts.setText(id, "")
    router.open("start")
  }
  return (
    <>
      <IconButton icon="trash" label="Delete this session" onClick={() => setAsking(true)} />
      <Show when={asking()}>
        <Dialog title="Delete this session?" onClose={() => setAsking(false)}>
          <p>Its log and its subagents' are removed for good. The files that it changed stay as they are.</p>
          <div class="row actions">
            <button type="button" class="button" onClick={() => setAsking(false)}>
              Keep
            </button>
            <button type="button" class="button danger" onClick={() => remove().catch(fail)}>
              Delete
            </button>
          </div>
        </Dialog>
      </Show>
    </>
  )
}

function Loaded(props: { family: Family }): JSX.Element {
  const page = usePage()
  const view = () => props.family.view
  const { id, directory, parent } = view()
  const scroll = createScroll()
  const picker = createPicker()
  const submit = createSubmit(page, view, picker.choose)
  const stalled = (): boolean => !view().elsewhere && !isBusy(view()) && (view().resumable || view().queue.length > 0)
  const problems = (): string[] => {
    const { status, error } = page.directories.of(directory)
    const notes = status?.diagnostics.filter(({ level }) => level !== "info") ?? []
    return [
      error !== undefined && page.live.connected() ? messageOf(error) : "",
      view().model ? "" : (status?.noModel ?? ""),
      ...(view().items.length > 0 ? [] : notes.map(({ message, remedy = "" }) => `${message} ${remedy}`)),
    ].filter(Boolean)
  }
  return (
    <>
      <Header title={view().title || UNTITLED} detail={directory}>
        <Show when={parent}>{(session) => <a href={linkTo({ session: session() })}>Parent</a>}</Show>
        <Delete id={id} />
      </Header>
      <Transcript family={props.family} scroll={scroll} />
      <div class="dock">
        <For each={problems()}>{(problem) => <p class="note plain">{problem}</p>}</For>
        <Show when={view().elsewhere}>
          <p class="note">Another process is writing this session, so it can only be read here.</p>
        </Show>
        <Show when={stalled()}>
          <p class="note row">
            <span class="grow">
              {view().resumable ? "The last turn was left unfinished." : "Input is still queued."}
            </span>
            <button
              type="button"
              class="button primary"
              onClick={() => page.client().session.resume(id).catch(page.fail)}
            >
              Resume
            </button>
          </p>
        </Show>
        <Queue view={view()} />
        <Composer
          view={view()}
          onSubmit={(delivery) => {
            scroll.toEnd()
            void submit(delivery)
          }}
        />
        <StatusBar view={view()} choose={picker.choose} />
      </div>
      {picker.element}
    </>
  )
}

export function Session(props: { id: string }): JSX.Element {
  const { live, sessions } = usePage()
  return (
    <Show
      when={!live.error() && live.family()}
      fallback={
        <>
          <Header title={sessions.titleOf(props.id) || "Session"} />
          <p class="empty">{live.error()?.message ?? "Loading…"}</p>
        </>
      }
    >
      {(family) => <Loaded family={family()} />}
    </Show>
  )
}
