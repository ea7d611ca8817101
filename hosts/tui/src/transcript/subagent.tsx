import type { Item } from "@tenon/sdk/client"
import { type Accessor, createMemo, type JSX } from "solid-js"
import { Text } from "../parts/text.tsx"
import { plural } from "../text.ts"
import { useUi } from "../ui.ts"

const LIVE_CALLS = 4
const MOST_OPEN = 200

interface Props {
  readonly items: readonly Item[]
  readonly open: boolean
  readonly running: boolean
  readonly children: (items: Accessor<readonly Item[]>) => JSX.Element
}

/** Folded, it shows its latest calls while it works, and then only how many there were. */
export function Subagent(props: Props): JSX.Element {
  const { theme } = useUi()
  const calls = createMemo(() => props.items.filter(({ kind }) => kind === "tool"))
  const shown = createMemo(() => {
    if (props.open) return props.items.slice(-MOST_OPEN)
    return props.running ? calls().slice(-LIVE_CALLS) : []
  })
  const header = (): string => {
    const cut = props.open && props.items.length > MOST_OPEN ? `, its last ${MOST_OPEN} steps shown` : ""
    return `Subagent, ${plural(calls().length, "call")}${cut}`
  }
  const items = props.children(shown)
  return (
    <box border={["left"]} borderColor={theme.color("faint")} paddingLeft={1} flexShrink={0}>
      <Text text={header()} tone="muted" wrap="none" />
      <box flexShrink={0}>{items}</box>
    </box>
  )
}
