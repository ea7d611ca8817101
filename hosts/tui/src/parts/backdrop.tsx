import { RGBA } from "@opentui/core"
import type { JSX } from "solid-js"
import { useUi } from "../ui.ts"

/** OpenTUI gives empty cells a white foreground, which hides the cursor on some light terminals and breaks NO_COLOR. */
export function Backdrop(): JSX.Element {
  const { columns, rows, theme } = useUi()
  return (
    <text position="absolute" fg={theme.color("text")} bg={RGBA.defaultBackground()} wrapMode="none" selectable={false}>
      {`${" ".repeat(columns())}\n`.repeat(rows())}
    </text>
  )
}
