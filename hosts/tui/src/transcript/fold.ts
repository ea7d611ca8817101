import { type Accessor, createComputed, createContext, createSignal, on, useContext } from "solid-js"
import { useUi } from "../ui.ts"

export interface Folds {
  /** Ctrl+O opens and closes them all. */
  readonly all: Accessor<boolean>
  /** Keeps the rows in view in their place through the change that follows. */
  readonly hold: () => void
}

export const FoldsContext = createContext<Folds>({ all: () => false, hold: () => undefined })

/** A part that a click opens and closes. */
export function createFold(): { readonly open: Accessor<boolean>; readonly onClick: () => void } {
  const { all, hold } = useContext(FoldsContext)
  const { renderer } = useUi()
  const [open, setOpen] = createSignal(false)
  createComputed(on(all, (value) => setOpen(value)))
  return {
    open,
    onClick() {
      // The end of a drag that selected text is no click.
      if (renderer.getSelection()?.getSelectedText()) return
      hold()
      setOpen(!open())
    },
  }
}
