import { createSignal, type JSX } from "solid-js"
import { type Entry, List, movedCursor } from "../parts/list.tsx"
import { useInput } from "../ui.ts"

interface Props {
  readonly entries: readonly Entry[]
  readonly onChoose: (index: number) => void
}

/** A few numbered entries. */
export function Menu(props: Props): JSX.Element {
  const [cursor, setCursor] = createSignal(0)
  useInput("dialog", {
    key(name) {
      const moved = movedCursor(name, cursor(), props.entries.length)
      const numbered = /^[1-9]$/.test(name) && Number(name) <= props.entries.length
      if (moved !== undefined) setCursor(moved)
      else if (name === "enter") props.onChoose(cursor())
      else if (numbered) props.onChoose(Number(name) - 1)
      else return false
      return true
    },
  })
  const entries = (): Entry[] => props.entries.map((entry, at) => ({ ...entry, label: `${at + 1}. ${entry.label}` }))
  return <List entries={entries()} cursor={cursor()} />
}
