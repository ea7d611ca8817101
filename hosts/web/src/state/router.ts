// The fragment says what is shown: `#session=ID`, `#inbox`, or nothing for the start form.
import { type Accessor, createMemo, createSignal } from "solid-js"

type Place = { readonly session: string } | "inbox" | "start"

export interface Router {
  readonly session: Accessor<string | undefined>
  readonly inbox: Accessor<boolean>
  open(place: Place): void
}

export function linkTo(place: Place): string {
  if (typeof place === "object") return `#${new URLSearchParams(place)}`
  return place === "inbox" ? "#inbox" : "#"
}

export function createRouter(onToken: (token: string) => void): Router {
  const [fields, setFields] = createSignal(new URLSearchParams())

  function read(): void {
    const given = new URLSearchParams(location.hash.slice(1))
    const token = given.get("token")
    if (token === null) return void setFields(given)
    given.delete("token")
    // The server's bare link, pasted into an open page, leaves that page where it is.
    if (given.size > 0) setFields(given)
    history.replaceState(null, "", location.pathname + (fields().size > 0 ? `#${fields()}` : ""))
    onToken(token.trim())
  }

  read()
  addEventListener("hashchange", read)
  return {
    session: createMemo(() => fields().get("session") || undefined),
    inbox: createMemo(() => fields().has("inbox")),
    open(place) {
      location.hash = linkTo(place)
      read()
    },
  }
}
