import type { JSX } from "solid-js"
import type { Entry } from "../parts/list.tsx"
import { type Run, Text } from "../parts/text.tsx"
import type { Tone } from "../theme.ts"
import { useInput } from "../ui.ts"
import { Body } from "./body.tsx"
import { Frame } from "./frame.tsx"
import { Menu } from "./menu.tsx"

interface Props<T> {
  readonly title: string
  readonly tone?: Tone
  readonly text: readonly Run[]
  readonly entries: readonly (Entry & { readonly value: T })[]
  readonly done: (value?: T) => void
}

/** An explanation and a few ways on. */
export function Choose<T>(props: Props<T>): JSX.Element {
  useInput("dialog", {
    key(name) {
      if (name !== "escape") return false
      props.done()
      return true
    },
  })
  return (
    <Frame title={props.title} tone={props.tone} hint="↑↓ move · enter choose · esc skip">
      <Body>
        <Text runs={props.text} />
      </Body>
      <box height={1} flexShrink={0} />
      <Menu entries={props.entries} onChoose={(at) => props.done(props.entries[at]?.value)} />
    </Frame>
  )
}
