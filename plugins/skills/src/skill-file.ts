import { closeSync, constants, openSync, readFileSync, readSync, statSync } from "node:fs"
import { decodeText } from "@tenon/sdk"
import { type Head, type Parts, SkillError, splitFrontmatter } from "./frontmatter.ts"

export const HEAD_BYTES = 4096
const MOST_BYTES = 1024 * 1024

export function readWhole(file: string): Parts {
  const stats = statSync(file)
  if (!stats.isFile()) throw new SkillError(1, "it is not a regular file")
  if (stats.size > MOST_BYTES) throw new SkillError(1, "it is larger than 1 MB; move detail into other files")
  const text = decodeText(readFileSync(file))
  if (text === undefined) throw new SkillError(1, "it is not text; save it as UTF-8")
  return splitFrontmatter(text)
}

/** Reads only the start of the file, if that holds the frontmatter as UTF-8. `buffer` is scratch space. */
export function readHead(file: string, buffer: Buffer): Head {
  // A named pipe must not hang the start.
  const handle = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK)
  let length: number
  try {
    length = readSync(handle, buffer, 0, buffer.length, null)
  } finally {
    closeSync(handle)
  }
  const end = buffer.indexOf("\n---", 3)
  if (end !== -1 && end + 6 <= length) {
    const head = buffer.toString("utf8", 0, end + 6).replaceAll("\r\n", "\n")
    if (head.startsWith("---\n") && head.includes("\n---\n") && !/[\r\0\uFFFD]/.test(head))
      return splitFrontmatter(head)
  }
  return readWhole(file)
}
