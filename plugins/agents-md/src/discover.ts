import { existsSync, readdirSync } from "node:fs"
import { basename, dirname, join } from "node:path"
import { type Context, gitRoot, type Instructions } from "@tenon/sdk"
import { readInstructions } from "./read.ts"

/** In a folder, the first of these that loads is the one. */
const NAMES = ["AGENTS.override.md", "AGENTS.md", "CLAUDE.md"]
const ANY_NAME = /^(agents(\.override)?|claude)\.md$/i

interface LeftOut {
  readonly path: string
  readonly reason: string
}

export function discover({ home, project, directory, session }: Context): Instructions {
  const files = new Map<string, { path: string; content: string }>()
  const rejected: LeftOut[] = []
  const skipped: LeftOut[] = []
  for (const folder of new Set([home, ...foldersDown(project, directory)])) {
    let chosen: string | undefined
    for (const path of candidatesIn(folder)) {
      if (chosen) {
        skipped.push({ path, reason: `${basename(chosen)} in the same folder is used instead.` })
        continue
      }
      const reading = readInstructions(path, folder === home ? undefined : project)
      if ("reason" in reading) {
        rejected.push({ path, reason: reading.reason })
        continue
      }
      chosen = path
      // Of two links to one file the nearer stays, since the nearer wins.
      const twin = files.get(reading.identity)
      if (twin) skipped.push({ path: twin.path, reason: `it is the same file as ${path}.` })
      files.delete(reading.identity)
      files.set(reading.identity, { path, content: reading.content })
    }
  }
  // A session shows no skipped files, so it is spared the search for outer ones.
  return { files: [...files.values()], rejected, skipped: session ? skipped : [...outerFiles(project), ...skipped] }
}

function foldersDown(top: string, bottom: string): string[] {
  return bottom === top || dirname(bottom) === bottom ? [bottom] : [...foldersDown(top, dirname(bottom)), bottom]
}

/** Best first. The usual spelling beats another letter case. */
function candidatesIn(folder: string): string[] {
  let found: string[]
  try {
    found = readdirSync(folder).filter((name) => ANY_NAME.test(name))
  } catch {
    // A folder that cannot be listed may still let its files be read.
    found = NAMES.filter((name) => existsSync(join(folder, name)))
  }
  const rank = (name: string): number =>
    2 * NAMES.findIndex((usual) => usual.toLowerCase() === name.toLowerCase()) + Number(!NAMES.includes(name))
  return found.sort((a, b) => rank(a) - rank(b) || (a < b ? -1 : 1)).map((name) => join(folder, name))
}

/** The files of a repository that holds this one, as a submodule or a worktree. */
function outerFiles(project: string): LeftOut[] {
  const outer = gitRoot(dirname(project))
  if (outer === undefined || outer === project) return []
  const reason = `it is outside the nearest Git root, ${project}.`
  return foldersDown(outer, dirname(project))
    .flatMap((folder) => candidatesIn(folder).slice(0, 1))
    .map((path) => ({ path, reason }))
}
