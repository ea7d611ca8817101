import { type JSX, onMount, Show } from "solid-js"
import { Header } from "../header.tsx"
import { usePage } from "../page.ts"
import { Requests, waitingIn } from "./requests.tsx"

export function Inbox(): JSX.Element {
  const { live } = usePage()
  return (
    <>
      <Header title="Inbox" detail="What waits for you, in every project" />
      <div class="scroller" id="inbox" tabIndex={-1} ref={(element) => onMount(() => element.focus())}>
        <div class="column">
          <Requests inbox={live.inbox()} />
          <Show when={live.connected() && waitingIn(live.inbox()).length === 0}>
            <p class="empty">Nothing is waiting.</p>
          </Show>
        </div>
      </div>
    </>
  )
}
