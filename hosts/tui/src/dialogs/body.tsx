import type { BoxRenderable, ScrollBoxRenderable } from "@opentui/core"
import { createSignal, type JSX, Show } from "solid-js"
import { Text } from "../parts/text.tsx"
import { useInput } from "../ui.ts"

/** The part of a dialog that gives way when rows are short. It then scrolls, and says that there is more. */
export function Body(props: { children: JSX.Element }): JSX.Element {
  let scroller: ScrollBoxRenderable | undefined
  const [needed, setNeeded] = createSignal(1)
  const [given, setGiven] = createSignal(1)
  const cut = (): boolean => given() < needed()
  useInput("dialog", {
    key(name) {
      if (!cut() || (name !== "pageup" && name !== "pagedown")) return false
      scroller?.scrollBy((name === "pageup" ? -1 : 1) * Math.max(1, given() - 1))
      return true
    },
  })
  function onContentSize(this: BoxRenderable): void {
    const { height } = this
    queueMicrotask(() => setNeeded(height))
  }
  function onOwnSize(this: ScrollBoxRenderable): void {
    const { height } = this
    queueMicrotask(() => setGiven(height))
  }
  return (
    <>
      <scrollbox
        ref={scroller}
        flexBasis={needed()}
        flexGrow={0}
        minHeight={1}
        flexShrink={1}
        onSizeChange={onOwnSize}
        verticalScrollbarOptions={{ visible: false }}
      >
        <box flexShrink={0} onSizeChange={onContentSize}>
          {props.children}
        </box>
      </scrollbox>
      <Show when={cut()}>
        <Text text={`… ${given()} of ${needed()} lines shown · pgup/pgdn scroll`} tone="warn" wrap="none" />
      </Show>
    </>
  )
}
