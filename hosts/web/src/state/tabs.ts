// All of a browser's tabs share six connections to a server, and a live tab holds two. So they take turns.
import { type Accessor, createMemo, createSignal } from "solid-js"

interface Tab {
  readonly id: number
  readonly visible: boolean
  readonly usedAt: number
}

const outranks = (a: Tab, b: Tab): boolean =>
  (Number(a.visible) - Number(b.visible) || a.usedAt - b.usedAt || a.id - b.id) > 0

/** Whether this tab may hold streams: it is one of the two visible ones last used, or the last used of all. */
export function createAwake(): Accessor<boolean> {
  const [self, setSelf] = createSignal<Tab>({ id: Math.random(), visible: false, usedAt: 0 })
  const [others, setOthers] = createSignal<readonly Tab[]>([])
  const channel = new BroadcastChannel("tenon.tabs")
  const tell = (change: Partial<Tab>): void => channel.postMessage(setSelf({ ...self(), ...change }))
  const update = (): void => tell(document.hidden ? { visible: false } : { visible: true, usedAt: Date.now() })

  channel.onmessage = ({ data: tab }: MessageEvent<Tab>): void => {
    const rest = others().filter(({ id }) => id !== tab.id)
    if (rest.length === others().length) channel.postMessage(self())
    setOthers([...rest, tab])
  }
  for (const type of ["visibilitychange", "focus", "pointerdown"]) addEventListener(type, update)
  addEventListener("pagehide", () => tell({ visible: false, usedAt: 0 }))
  update()
  return createMemo(() => others().filter((other) => outranks(other, self())).length < (self().visible ? 2 : 1))
}
