import { diffRows } from "@tenon/sdk/client"
import { createMemo, type JSX } from "solid-js"
import { plural } from "../text.ts"
import { type Run, Text } from "./text.tsx"

export function Diff(props: { diff: string; most?: number }): JSX.Element {
  const runs = createMemo((): Run[] => {
    const all = diffRows(props.diff)
    const rows = all.slice(0, props.most)
    const digits = String(rows.reduce((most, { number = 0 }) => Math.max(most, number), 0)).length
    const drawn = rows.flatMap(({ number, sign, text }, index): Run[] => [
      { text: `${index > 0 ? "\n" : ""}${String(number ?? "").padStart(digits)} `, tone: "muted" },
      number === undefined
        ? { text, tone: "muted" }
        : { text: `${sign} ${text}`, tone: sign === "+" ? "good" : sign === "-" ? "bad" : "text" },
    ])
    const hidden = all.length - rows.length
    return hidden > 0 ? [...drawn, { text: `\n… ${plural(hidden, "more line")} (ctrl+o)`, tone: "muted" }] : drawn
  })
  return <Text runs={runs()} wrap="char" />
}
