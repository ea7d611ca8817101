import type { Planner } from "./change.ts"
import { refuse } from "./disk.ts"
import { openText } from "./encoding.ts"

/** The model sees neither encoding nor line ends, so a file that it replaces keeps its own. */
export const planWrite =
  (content: string): Planner =>
  async ({ target: { name }, before, isStale }) => {
    if (isStale) {
      throw refuse(`${name} has changed on disk since you last saw it, so it was not overwritten. Read it again first.`)
    }
    const file = before && openText(before)
    const keepsCrlf = file?.text.includes("\r\n") && !/(?<!\r)\n/.test(file.text) && !content.includes("\r")
    const text = keepsCrlf ? content.replaceAll("\n", "\r\n") : content
    const after = file?.accepts(text) ? file.encode(text) : Buffer.from(text)
    const kept = keepsCrlf ? ", keeping its CRLF line ends" : ""
    return {
      after,
      summary: `${before ? "Replaced" : "Created"} ${name} (${after.length} ${after.length === 1 ? "byte" : "bytes"}${kept}).`,
    }
  }
