// What the prompt box offers: commands after a leading `/`, and paths after `@`.
import type { Choice } from "@tenon/sdk/client"
import { type Accessor, createMemo, createResource } from "solid-js"
import type { Page } from "../page.ts"

/** `typed` is the text before the caret. A choice's value replaces its last word. */
export function createCompletion(
  page: Page,
  session: { id: string; directory: string },
  typed: Accessor<string>,
): Accessor<readonly Choice[]> {
  const mention = createMemo(() => /(?:^|\s)(@\S{0,200})$/.exec(typed().slice(-210))?.[1])
  const [paths] = createResource(mention, (word) =>
    page
      .client()
      .session.files(session.id, { query: word.slice(1) })
      .catch(() => []),
  )
  return createMemo((): readonly Choice[] => {
    if (mention() !== undefined) {
      const found = paths.state === "pending" ? [] : (paths.latest ?? [])
      return found.map((path) => ({ value: `@${path}${path.endsWith("/") ? "" : " "}`, label: path }))
    }
    const word = /^\/([\w:-]*)$/.exec(typed())?.[1]?.toLowerCase()
    if (word === undefined) return []
    const rank = (name: string): number => (name === word ? 0 : name.startsWith(word) ? 1 : 2)
    return page.directories
      .of(session.directory)
      .commands.filter(({ name }) => name.includes(word))
      .sort((a, b) => rank(a.name) - rank(b.name) || a.name.localeCompare(b.name))
      .map(({ name, usage = "", description }) => ({ value: `/${name} `, label: `/${name} ${usage}`, description }))
  })
}
