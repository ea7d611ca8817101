// Follows the inbox, and the session that is shown.
import { ClientError, emptyInbox, type Family, followInbox, followSession, type InboxView } from "@tenon/sdk/client"
import { type Accessor, batch, createEffect, createSignal, onCleanup } from "solid-js"
import type { Access } from "./access.ts"

export interface Live {
  readonly inbox: Accessor<InboxView>
  /** Absent until the session has loaded. It stays while the server is away. */
  readonly family: Accessor<Family | undefined>
  readonly connected: Accessor<boolean>
  /** Why following ended, such as a session that is gone. */
  readonly error: Accessor<Error | undefined>
}

export function createLive(access: Access, session: Accessor<string | undefined>, awake: Accessor<boolean>): Live {
  const [inbox, setInbox] = createSignal(emptyInbox)
  const [family, setFamily] = createSignal<Family>()
  const [connected, setConnected] = createSignal(false)
  const [error, setError] = createSignal<Error>()

  function note(link: Pick<Family, "connected" | "error">): void {
    setConnected(link.connected)
    if (link.error instanceof ClientError && link.error.code === "unauthorized") access.refuse()
    else if (link.error) setError(link.error)
  }

  createEffect(() => {
    if (!awake() || access.state() !== "held") return void setConnected(false)
    const [client, id] = [access.client(), session()]
    const watchInbox = () =>
      followInbox(client, (state) => {
        if (state.connected) setInbox(state)
        note(state)
      })
    const onFamily = (state: Family): void =>
      batch(() => {
        if (state.connected) setFamily(state)
        // The inbox comes through the session's streams, and must outlive them.
        if (state.error) following = watchInbox()
        note(state)
      })
    setError(undefined)
    let following: { stop(): void } = id === undefined ? watchInbox() : followSession(client, id, onFamily, setInbox)
    onCleanup(() => following.stop())
  })

  return { inbox, connected, error, family: () => (family()?.view.id === session() ? family() : undefined) }
}
