import { readFileSync } from "node:fs"
import { join } from "node:path"

/** A download address would tie every clone to the registry that one contributor used. */
export const checkLockfile = (root: string): string[] =>
  /"https?:\/\//.test(readFileSync(join(root, "bun.lock"), "utf8")) ? ["bun.lock holds a download address"] : []
