import { existsSync, statSync } from "node:fs"
import { basename, relative } from "node:path"
import { TenonError, type ToolContext } from "@tenon/sdk"
import picomatch from "picomatch"
import { Listing, shownPath } from "./listing.ts"
import { filesUnder } from "./ripgrep.ts"
import { visibleFiles } from "./visible.ts"

const MOST_FILES = 500

export interface SplitGlob {
  /** Where the search starts, and so what permission is asked for. */
  readonly folder: string
  readonly rest: string
  /** As in `.gitignore`, a pattern with no slash matches a name at any depth. */
  readonly anyDepth: boolean
}

/** The plain folders at the start of a pattern belong to the path, so `../x/*` and `node_modules/x/*` both work. */
export function splitGlob({ pattern, path }: { readonly pattern: string; readonly path?: string }): SplitGlob {
  const whole = pattern.endsWith("/") ? `${pattern}**` : pattern
  const plain = /^(?!!)[^*?[{(\\]*\//.exec(whole)?.[0] ?? ""
  const folder = /^~?\//.test(plain) ? plain : `${path || "."}/${plain}`
  return { folder, rest: whole.slice(plain.length), anyDepth: !whole.includes("/") }
}

// ripgrep's own --glob would bring back the files that .gitignore leaves out.
export async function glob({ rest, anyDepth }: SplitGlob, root: string, context: ToolContext): Promise<string> {
  if (!existsSync(root)) return `No files: ${shownPath(root, context)} does not exist.`
  if (!statSync(root).isDirectory()) throw new TenonError("invalid", `${shownPath(root, context)} is not a folder.`)
  const matches = picomatch(rest, { dot: true })
  const { files, isPartial } = await filesUnder(root, ["--files"], context)
  const matching = files.filter((file) => matches(anyDepth ? basename(file) : relative(root, file)))
  const listing = new Listing(MOST_FILES, context)
  for await (const file of visibleFiles(matching, root, context)) if (!listing.add(shownPath(file, context))) break
  return listing.text("No files.", isPartial)
}
