import type { CommandItem } from "@tenon/sdk/client"
import { type JSX, Show } from "solid-js"
import { Gutter } from "../parts/gutter.tsx"
import { Text } from "../parts/text.tsx"
import { SHELL_COMMAND } from "../session/submit.ts"
import { Output } from "./output.tsx"
import { STATUS_MARKS } from "./status-marks.ts"

const LIVE_LINES = 12

export function CommandRun(props: { item: CommandItem }): JSX.Element {
  const typed = (): string => {
    const { name, args } = props.item
    return name === SHELL_COMMAND ? `!${args}` : `/${name} ${args}`
  }
  const done = (): boolean => props.item.status === "done"
  return (
    <Gutter {...(done() ? { mark: "›", tone: "accent" } : STATUS_MARKS[props.item.status])}>
      <Text text={typed()} bold />
      <Show when={props.item.output !== ""}>
        <Output
          text={props.item.output}
          tone={props.item.status === "running" ? "muted" : "text"}
          tail={props.item.status === "running" ? LIVE_LINES : undefined}
        />
      </Show>
    </Gutter>
  )
}
