import type { JSX } from "solid-js"
import { Text } from "../parts/text.tsx"
import { fit } from "../text.ts"
import type { Tone } from "../theme.ts"
import { useUi } from "../ui.ts"

interface Props {
  readonly title: string
  readonly tone?: Tone
  /** The keys that work here. */
  readonly hint: string
  readonly children: JSX.Element
}

export function Frame(props: Props): JSX.Element {
  const { columns, dialogs } = useUi()
  const hint = (): string => {
    if (dialogs.hasKeys()) return props.hint
    return dialogs.drafting() ? "Keys go to your draft · tab answer this" : ""
  }
  const title = (): string => ` ${fit(props.title, columns() - 8)} `
  const tone = (): Tone => (dialogs.hasKeys() || !dialogs.drafting() ? (props.tone ?? "accent") : "muted")
  const rule = (): string => "─".repeat(Math.max(0, columns() - 2 - Bun.stringWidth(title())))
  return (
    <box flexShrink={1} minHeight={0}>
      <Text
        runs={[
          { text: "──", tone: tone() },
          { text: title(), tone: tone(), bold: true },
          { text: rule(), tone: tone() },
        ]}
        wrap="none"
        selectable={false}
      />
      <box flexShrink={1} minHeight={0} paddingX={1} overflow="hidden">
        {props.children}
      </box>
      <Text text={`   ${fit(hint(), columns() - 3)}`} tone="muted" wrap="none" selectable={false} />
    </box>
  )
}
