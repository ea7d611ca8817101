import type { CommandItem } from "@tenon/sdk/client"
import { type JSX, Show } from "solid-js"
import { Gutter } from "../parts/gutter.tsx"
import { Text } from "../parts/text.tsx"
import { SHELL_COMMAND, typedAs } from "../session/submit.ts"
import { hangColumns } from "../text.ts"
import { useUi } from "../ui.ts"
import { createFold } from "./fold.ts"
import { Output } from "./output.tsx"
import { STATUS_MARKS } from "./status-marks.ts"

const TAIL_LINES = 20

export function CommandRun(props: { item: CommandItem }): JSX.Element {
  const { columns } = useUi()
  const fold = createFold()
  const shell = props.item.name === SHELL_COMMAND
  const running = (): boolean => props.item.status === "running"
  const long = (): boolean => shell && props.item.output.split("\n", 2 * TAIL_LINES).length === 2 * TAIL_LINES
  return (
    <Gutter {...(props.item.status === "done" ? { mark: "›", tone: "accent" } : STATUS_MARKS[props.item.status])}>
      <box onMouseUp={fold.onClick}>
        <Text text={typedAs({ command: props.item.name, text: props.item.args })} bold />
      </box>
      <Show when={props.item.output !== ""}>
        <Output
          text={shell ? props.item.output : hangColumns(props.item.output, columns() - 4)}
          tone={running() ? "muted" : "text"}
          tail={!fold.open() && (running() || long()) ? TAIL_LINES : undefined}
        />
      </Show>
    </Gutter>
  )
}
