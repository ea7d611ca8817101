import { type JSX, Show } from "solid-js"
import { Gutter } from "../parts/gutter.tsx"
import { Text } from "../parts/text.tsx"
import { cleanText, fit } from "../text.ts"
import { useUi } from "../ui.ts"
import { createFold } from "./fold.ts"

/** Text that is folded to one line: thinking, or a plugin's note to the model. */
export function Aside(props: { title: string; text: string; streaming?: boolean }): JSX.Element {
  const { columns } = useUi()
  const fold = createFold()
  const glimpse = (): string => {
    const text = props.text.trim()
    return props.streaming ? text.slice(text.lastIndexOf("\n") + 1) : text
  }
  return (
    <Gutter mark={fold.open() ? "▾" : "▸"} tone="muted">
      <box onMouseUp={fold.onClick}>
        <Text
          text={fit(fold.open() ? props.title : `${props.title}: ${glimpse()}`, columns() - 5)}
          tone="muted"
          italic
          wrap="none"
        />
      </box>
      <Show when={fold.open()}>
        <Text text={cleanText(props.text).trim()} tone="muted" italic />
      </Show>
    </Gutter>
  )
}
