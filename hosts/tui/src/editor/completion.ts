// What could finish the word before the cursor: a command after a leading slash, a path after an at sign.
import type { CommandInfo } from "@tenon/sdk/client"
import { type Accessor, createMemo, createResource } from "solid-js"
import type { Entry } from "../parts/list.tsx"

export interface Completion extends Entry {
  /** The text before the cursor that it replaces. */
  readonly typed: string
  readonly insert: string
  /** Enter runs it at once. */
  readonly runs?: boolean
}

/** What other agents call our commands. */
const OTHER_NAMES: ReadonlyMap<string, string> = new Map([
  ["exit", "quit"],
  ["clear", "new"],
  ["resume", "sessions"],
  ["models", "model"],
  ["skills", "skill"],
  ["thinking", "effort"],
  ["permissions", "grants"],
  ["status", "context"],
])

function commandsFor(typed: string, commands: readonly CommandInfo[]): Completion[] {
  const query = typed.slice(1).toLowerCase()
  const sorted = commands.toSorted((a, b) => a.name.localeCompare(b.name))
  const starting = sorted.filter(({ name }) => name.toLowerCase().startsWith(query))
  const holding = sorted.filter(
    (command) =>
      !starting.includes(command) && (command.name.includes(query) || command.name === OTHER_NAMES.get(query)),
  )
  return [...starting, ...holding].map(({ name, description, usage }) => ({
    label: `/${name}`,
    description: usage ? `${description} · ${usage}` : description,
    typed,
    insert: `/${name} `,
    runs: true,
  }))
}

const pathsFor = (typed: string, paths: readonly string[]): Completion[] =>
  paths
    .filter((path) => `@${path}` !== typed || !path.endsWith("/"))
    .map((path) => ({
      label: path,
      typed,
      insert: /\s/.test(path) ? `@"${path}" ` : `@${path}${path.endsWith("/") ? "" : " "}`,
    }))

export interface CompletionSources {
  readonly commands: readonly CommandInfo[]
  readonly findFiles: (query: string) => Promise<readonly string[]>
}

export interface Completions {
  readonly list: Accessor<readonly Completion[]>
  /** The list is still that of an earlier word. */
  readonly stale: Accessor<boolean>
}

export function createCompletions(beforeCursor: Accessor<string>, sources: CompletionSources): Completions {
  const mention = createMemo(() => /(?<=^|\s)@[^\s"]{0,200}$/.exec(beforeCursor().slice(-300))?.[0])
  const [paths] = createResource(mention, (typed) => sources.findFiles(typed.slice(1)).catch(() => []))
  const list = createMemo(() => {
    if (/^\/[^\s/]*$/.test(beforeCursor())) return commandsFor(beforeCursor(), sources.commands)
    const typed = mention()
    return typed === undefined ? [] : pathsFor(typed, paths.latest ?? [])
  })
  return { list, stale: () => mention() !== undefined && paths.loading }
}
