import { type Accessor, createMemo, createSignal } from "solid-js"

/**
 * Whether this tab may hold streams. All tabs share six connections to a server, so of the hidden ones only the last
 * used stays live.
 */
export function createAwake(): Accessor<boolean> {
  const [visible, setVisible] = createSignal(false)
  const [lastUsed, setLastUsed] = createSignal(false)
  const tabs = new BroadcastChannel("tenon.shown")

  function update(): void {
    if (!document.hidden) {
      setLastUsed(true)
      tabs.postMessage("")
    }
    setVisible(!document.hidden)
  }

  tabs.onmessage = () => setLastUsed(false)
  document.addEventListener("visibilitychange", update)
  update()
  return createMemo(() => visible() || lastUsed())
}
