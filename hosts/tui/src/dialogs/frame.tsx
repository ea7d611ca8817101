import type { JSX } from "solid-js"
import { type Run, Text } from "../parts/text.tsx"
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
  const tone = (): Tone => (dialogs.hasKeys() || !dialogs.drafting() ? (props.tone ?? "accent") : "muted")
  function rule(label: string, style: Omit<Run, "text">): Run[] {
    const text = label && ` ${fit(label, columns() - 5)} `
    const rest = "─".repeat(Math.max(0, columns() - 2 - Bun.stringWidth(text)))
    return [
      { text: "──", tone: tone() },
      { text, ...style },
      { text: rest, tone: tone() },
    ]
  }
  return (
    <box flexShrink={1} minHeight={0}>
      <Text runs={rule(props.title, { tone: tone(), bold: true })} wrap="none" selectable={false} />
      <box flexShrink={1} minHeight={0} paddingX={1} overflow="hidden">
        {props.children}
      </box>
      <Text runs={rule(hint(), { tone: "muted" })} wrap="none" selectable={false} />
    </box>
  )
}
