import type { JSX } from "solid-js"
import type { Tone } from "../theme.ts"
import { Text } from "./text.tsx"

/** A mark, and beside it content that wraps under itself. */
export function Gutter(props: { mark: string; tone?: Tone; width?: number; children: JSX.Element }): JSX.Element {
  return (
    <box flexDirection="row" flexShrink={0}>
      <box width={props.width ?? 2} flexShrink={0}>
        <Text text={props.mark} tone={props.tone} wrap="none" selectable={false} />
      </box>
      <box flexGrow={1} flexShrink={1} flexBasis={0} minWidth={1}>
        {props.children}
      </box>
    </box>
  )
}
