// A model can send hundreds of pieces a second, and each one that is shown costs a layout and a frame.
import type { Family } from "@tenon/sdk/client"

const FRAME_MS = 40

const onlyStreamed = (before: Family, now: Family): boolean =>
  now.view.running &&
  now.view.seq === before.view.seq &&
  now.view.mode === before.view.mode &&
  now.permissions === before.permissions &&
  now.questions === before.questions

/** Passes each change on at once, but for streamed text, which is gathered between frames. */
export function paced(show: (family: Family) => void): (family: Family) => void {
  let shown: Family | undefined
  let held: Family | undefined
  let timer: Timer | undefined

  function pass(family: Family): void {
    clearTimeout(timer)
    shown = family
    held = undefined
    show(family)
    timer = setTimeout(() => {
      timer = undefined
      if (held) pass(held)
    }, FRAME_MS).unref()
  }

  return (family) => {
    if (timer && shown && onlyStreamed(shown, family)) held = family
    else pass(family)
  }
}
