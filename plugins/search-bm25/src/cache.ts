// Prepared data on disk. A file is a format version and a checksum on one line, then JSON.
import { createHash } from "node:crypto"
import { readdirSync, readFileSync, rmSync, statSync, utimesSync } from "node:fs"
import { join } from "node:path"
import { type Context, messageOf, writeFileAtomic, type z } from "@tenon/sdk"

/** Raise it with any change to how terms are made or weighed, and with a new version of a wink package. */
const VERSION = 1
const MOST_FILES = 24

export const hashOf = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 32)

const headerOf = (json: string): string => `v${VERSION} ${hashOf(json)}`

function read<T>(file: string, schema: z.ZodType<T>): T | undefined {
  try {
    const [header, json = ""] = readFileSync(file, "utf8").split("\n", 2)
    return header === headerOf(json) ? schema.parse(JSON.parse(json)) : undefined
  } catch {
    return undefined
  }
}

/** Removes the files that were used longest ago. */
function prune(folder: string): void {
  const files = readdirSync(folder).map((name) => {
    const file = join(folder, name)
    return { file, used: statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0 }
  })
  for (const { file } of files.sort((a, b) => b.used - a.used).slice(MOST_FILES)) rmSync(file, { force: true })
}

/** A file that is missing or damaged is made again. Search works without a cache too. */
export function cached<T>(
  context: Pick<Context, "home" | "report">,
  name: string,
  schema: z.ZodType<T>,
  make: () => T,
): T {
  const folder = join(context.home, "cache", "search-bm25")
  const file = join(folder, name)
  const known = read(file, schema)
  const value = known ?? make()
  try {
    if (known) utimesSync(file, new Date(), new Date())
    else {
      const json = JSON.stringify(value)
      writeFileAtomic(file, `${headerOf(json)}\n${json}`, 0o600)
      prune(folder)
    }
  } catch (error) {
    context.report({ level: "info", message: `The search cache in ${folder} cannot be written: ${messageOf(error)}` })
  }
  return value
}
