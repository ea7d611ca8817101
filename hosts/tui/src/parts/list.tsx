import { createMemo, Index, type JSX } from "solid-js"
import { fit, padTo } from "../text.ts"
import { useUi } from "../ui.ts"
import { type Run, Text } from "./text.tsx"

export interface Entry {
  readonly label: string
  readonly description?: string
}

const STEPS: Readonly<Record<string, number>> = { up: -1, "ctrl+p": -1, down: 1, "ctrl+n": 1 }

/** Where a key moves a list's cursor, if it is one that does. */
export function movedCursor(key: string, cursor: number, length: number): number | undefined {
  const step = STEPS[key]
  if (step === undefined) return undefined
  return length === 0 ? 0 : (cursor + step + length) % length
}

/** One row an entry, and only `most` of them, around the cursor. */
export function List(props: { entries: readonly Entry[]; cursor: number; most?: number }): JSX.Element {
  const { columns } = useUi()
  const most = (): number => Math.max(1, props.most ?? props.entries.length)
  const first = createMemo((previous: number) => {
    const following = Math.min(Math.max(previous, props.cursor - most() + 1), props.cursor)
    return Math.max(0, Math.min(following, props.entries.length - most()))
  }, 0)
  const rows = createMemo((): Run[][] => {
    const shown = props.entries.slice(first(), first() + most())
    const room = columns() - 4
    const widest = Math.max(0, ...shown.map(({ label }) => Bun.stringWidth(fit(label, room))))
    const width = shown.some(({ description }) => description) ? Math.min(widest, Math.ceil(room * 0.6)) : room
    return shown.map(({ label, description = "" }, index) => {
      const here = first() + index === props.cursor
      const name = description ? padTo(fit(label, width), width) : fit(label, room)
      return [
        { text: `${here ? "›" : " "} ${name}`, tone: here ? "accent" : "text", bold: here },
        { text: description && `  ${fit(description, room - width - 2)}`, tone: "muted" },
      ]
    })
  })
  return (
    <box flexShrink={0}>
      <Index each={rows()}>{(runs) => <Text runs={runs()} wrap="none" />}</Index>
    </box>
  )
}
