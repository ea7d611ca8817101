// Keeps the end of the transcript in view, unless the user has moved away from it.
import { type Accessor, createSignal, onCleanup } from "solid-js"

const NEAR = 24

export interface Scroll {
  readonly pinned: Accessor<boolean>
  attach(scroller: HTMLElement): void
  toEnd(): void
  /** Makes a change above what is shown, without moving what is shown. */
  keepPlace(change: () => void): void
}

export function createScroll(): Scroll {
  const [pinned, setPinned] = createSignal(true)
  let box: HTMLElement | undefined
  let lastTop = 0
  const atEnd = (): boolean => !box || box.scrollHeight - box.scrollTop - box.clientHeight < NEAR

  function toEnd(): void {
    setPinned(true)
    box?.scrollTo({ top: box.scrollHeight })
    lastTop = box?.scrollTop ?? 0
  }

  function attach(scroller: HTMLElement): void {
    box = scroller
    const observer = new ResizeObserver(() => (pinned() || atEnd()) && toEnd())
    for (const element of [scroller, ...scroller.children]) observer.observe(element)
    onCleanup(() => observer.disconnect())
    scroller.addEventListener("scroll", () => {
      if (atEnd()) setPinned(true)
      else if (scroller.scrollTop < lastTop) setPinned(false)
      lastTop = scroller.scrollTop
    })
    // What the user unfolds must not be scrolled away.
    scroller.addEventListener("click", ({ target }) => {
      if (target instanceof Element && target.closest(".fold-head, .more")) setPinned(false)
    })
  }

  function keepPlace(change: () => void): void {
    if (!box) return
    const fromEnd = box.scrollHeight - box.scrollTop
    change()
    box.scrollTop = box.scrollHeight - fromEnd
  }

  return { pinned, attach, toEnd, keepPlace }
}
