// What every component may use: colours, keys, the terminal's size, dialogs and a passing message.
import type { CliRenderer } from "@opentui/core"
import { type Environment, messageOf } from "@tenon/sdk"
import { ClientError } from "@tenon/sdk/client"
import { type Accessor, createContext, createSignal, onCleanup, useContext } from "solid-js"
import { createDialogs, type Dialogs } from "./dialogs/queue.ts"
import type { Input, Layer, Rank } from "./terminal/input.ts"
import type { Screen } from "./terminal/screen.ts"
import { createTheme, type Theme, type Tone } from "./theme.ts"

export interface Flash {
  readonly text: string
  readonly tone: Tone
}

export interface Ui {
  readonly renderer: CliRenderer
  readonly input: Input
  readonly env: Environment
  readonly theme: Theme
  readonly columns: Accessor<number>
  readonly rows: Accessor<number>
  readonly dialogs: Dialogs
  readonly flash: Accessor<Flash | undefined>
  /** Shown above the editor until the next key. */
  say(text: string, tone?: Tone): void
  fail(error: unknown): void
}

/** The server puts the request's field first, which means nothing to someone who wrote no request. */
const forPeople = (error: unknown): string =>
  error instanceof ClientError && error.field ? error.message.replace(`${error.field}: `, "") : messageOf(error)

export function createUi({ renderer, input }: Screen, env: Environment): Ui {
  const [columns, setColumns] = createSignal(renderer.width)
  const [rows, setRows] = createSignal(renderer.height)
  renderer.on("resize", (width: number, height: number) => {
    setColumns(width)
    setRows(height)
  })
  const [flash, setFlash] = createSignal<Flash>()
  input.add("watcher", { key: () => setFlash(undefined) ?? false })
  return {
    renderer,
    input,
    env,
    theme: createTheme(renderer, env),
    columns,
    rows,
    dialogs: createDialogs(input),
    flash,
    say: (text, tone = "muted") => void setFlash({ text, tone }),
    fail: (error) => void setFlash({ text: forPeople(error), tone: "bad" }),
  }
}

export const UiContext = createContext<Ui>()

export function useUi(): Ui {
  const ui = useContext(UiContext)
  if (!ui) throw new Error("This component needs a UiContext around it.")
  return ui
}

export function useInput(rank: Rank, layer: Layer): void {
  onCleanup(useUi().input.add(rank, layer))
}
