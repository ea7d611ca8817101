import type { Choice } from "@tenon/sdk/client"
import { createMemo, createSignal, type JSX, Show } from "solid-js"
import { hasWords } from "../text.ts"
import { Dialog } from "./dialog.tsx"
import { createCursor, Options } from "./options.tsx"

/** Gives the chosen value, or nothing if the user left. */
export type Choose = (title: string, choices: readonly Choice[]) => Promise<string | undefined>

interface Asking {
  readonly title: string
  readonly choices: readonly Choice[]
  readonly done: (value: string | undefined) => void
}

function Picker({ title, choices, done }: Asking): JSX.Element {
  const [query, setQuery] = createSignal("")
  const cursor = createCursor(
    createMemo(() => {
      const found = choices.filter(({ value, label = "" }) => hasWords(`${value} ${label}`, query()))
      const own = query() !== "" && !choices.some(({ value }) => value === query())
      return own ? [...found, { value: query(), description: "as typed" }] : found
    }),
  )
  function onKeyDown(event: KeyboardEvent): void {
    if (event.isComposing || cursor.move(event) || event.key !== "Enter") return
    event.preventDefault()
    done(cursor.current()?.value)
  }
  return (
    <Dialog title={title} onClose={() => done(undefined)}>
      <input
        role="combobox"
        aria-label="Filter"
        aria-expanded="true"
        aria-controls={cursor.id}
        aria-activedescendant={cursor.activeId()}
        placeholder="Filter, or type another"
        autocapitalize="off"
        onInput={(event) => setQuery(event.currentTarget.value.trim())}
        onKeyDown={onKeyDown}
      />
      <Options cursor={cursor} label={title} onChoose={({ value }) => done(value)} />
    </Dialog>
  )
}

export function createPicker(): { choose: Choose; element: JSX.Element } {
  const [asking, setAsking] = createSignal<Asking>()
  return {
    choose: (title, choices) =>
      new Promise<string | undefined>((done) => setAsking({ title, choices, done })).finally(() =>
        setAsking(undefined),
      ),
    element: (
      <Show when={asking()} keyed>
        {(props) => <Picker {...props} />}
      </Show>
    ),
  }
}
