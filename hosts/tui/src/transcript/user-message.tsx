import type { UserItem } from "@tenon/sdk/client"
import { type JSX, Show } from "solid-js"
import { Gutter } from "../parts/gutter.tsx"
import { Text } from "../parts/text.tsx"
import { cleanText, plural } from "../text.ts"

export function UserMessage(props: { item: UserItem }): JSX.Element {
  return (
    <Gutter mark="›" tone="accent">
      <Text text={cleanText(props.item.text).trimEnd()} bold />
      <Show when={props.item.images.length > 0}>
        <Text text={`${plural(props.item.images.length, "image")} attached`} tone="muted" />
      </Show>
    </Gutter>
  )
}
