// The state that every part of the page shares.
import { type Answer, ClientError } from "@tenon/sdk/client"
import { createContext, createSignal, useContext } from "solid-js"
import { createStore } from "solid-js/store"
import { createAccess } from "./state/access.ts"
import { createDirectories } from "./state/directories.ts"
import { createDrafts } from "./state/drafts.ts"
import { createLive } from "./state/live.ts"
import { createRouter } from "./state/router.ts"
import { createSessions } from "./state/sessions.ts"
import { createAwake } from "./state/tabs.ts"

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))

export function createPage() {
  const access = createAccess()
  const router = createRouter(access.accept)
  const awake = createAwake()
  const live = createLive(access, router.session, awake)
  const sessions = createSessions(access, live)
  const directories = createDirectories(access)
  const [toast, setToast] = createSignal<{ text: string; level: "info" | "error" }>()
  const [drawer, setDrawer] = createSignal(false)
  /** Half-filled forms, by request, so that they outlive a change of view or of connection. */
  const [answers, setAnswers] = createStore<Record<string, readonly Answer[]>>({})

  function fail(error: unknown): void {
    if (error instanceof ClientError && error.code === "unauthorized") access.refuse()
    else setToast({ text: messageOf(error), level: "error" })
  }

  async function start(directory: string): Promise<void> {
    const session = await access.client().session.create({ directory })
    router.open({ session: session.id })
    directories.need(session.directory)
  }

  const view = { awake, toast, setToast, drawer, setDrawer, answers, setAnswers }
  return {
    access,
    client: access.client,
    router,
    live,
    sessions,
    directories,
    drafts: createDrafts(),
    fail,
    start,
    ...view,
  }
}

export type Page = ReturnType<typeof createPage>
export const PageContext = createContext<Page>()

export function usePage(): Page {
  const page = useContext(PageContext)
  if (!page) throw new Error("usePage was called outside the page.")
  return page
}
