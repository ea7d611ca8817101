// Dialogs take turns above the editor. This file decides whether the keys are theirs or the draft's.
import { type Accessor, createComputed, createMemo, createSignal, type JSX, on, onCleanup } from "solid-js"
import type { Input } from "../terminal/input.ts"

export interface Dialog {
  readonly draw: () => JSX.Element
  /** The user did not open it, and may be typing. */
  readonly unbidden?: boolean
}

export interface Dialogs {
  readonly current: Accessor<Dialog | undefined>
  /** One that came unbidden gets the keys after a moment if there is no draft, and otherwise when Tab is pressed. */
  readonly hasKeys: Accessor<boolean>
  readonly drafting: Accessor<boolean>
  /** Returns what closes it. */
  show(dialog: Dialog): () => void
  /** Shows a dialog until it calls `done`; with nothing, if the user backed out. */
  ask<T>(draw: (done: (value?: T) => void) => JSX.Element, options?: Pick<Dialog, "unbidden">): Promise<T | undefined>
  /** The editor calls this at each change. */
  onDraft(text: string): void
}

/** A key that comes sooner than this was pressed before the dialog was seen. */
const REACTION_MS = 350

export function createDialogs(input: Input): Dialogs {
  const [queue, setQueue] = createSignal<readonly Dialog[]>([])
  const current = createMemo(() => queue()[0])
  const [armed, setArmed] = createSignal(false)
  const [drafting, setDrafting] = createSignal(false)
  const hasKeys = createMemo(() => current() !== undefined && (!current()?.unbidden || armed()))
  let timer: Timer | undefined

  function disarm(): void {
    clearTimeout(timer)
    setArmed(false)
    if (current()?.unbidden && !drafting()) timer = setTimeout(() => setArmed(true), REACTION_MS)
  }
  createComputed(on(current, disarm))
  createComputed(() => {
    input.dialogsListen = hasKeys()
  })
  onCleanup(() => clearTimeout(timer))
  input.add("screen", { key: (name) => name === "tab" && current() !== undefined && drafting() && setArmed(true) })

  function show(dialog: Dialog): () => void {
    setQueue((all) => (dialog.unbidden ? [...all, dialog] : [dialog, ...all]))
    return () => void setQueue((all) => all.filter((one) => one !== dialog))
  }

  return {
    current,
    hasKeys,
    drafting,
    show,
    ask: (draw, options) =>
      new Promise((resolve) => {
        const close = show({
          ...options,
          draw: () =>
            draw((value) => {
              close()
              resolve(value)
            }),
        })
      }),
    onDraft(text) {
      setDrafting(text !== "")
      disarm()
    },
  }
}
