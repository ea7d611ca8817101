import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff"
import { openText, toLf } from "./encoding.ts"

/** Finding the smallest diff takes the square of this in steps. */
const MOST_EDITS = 1000
/** A diff is stored with its result. */
const MOST_CHARACTERS = 100_000

export function unifiedDiff(name: string, before: Buffer | undefined, after: Buffer): string {
  const from = before ? name : "/dev/null"
  const [old, next] = [before ? openText(before)?.text : "", openText(after)?.text]
  if (old === undefined || next === undefined) return `Binary files ${from} and ${name} differ\n`
  const [a, b] = [toLf(old), toLf(next)]
  const options = { context: 3, maxEditLength: MOST_EDITS, headerOptions: FILE_HEADERS_ONLY }
  const patch =
    createTwoFilesPatch(from, name, a, b, undefined, undefined, options) ?? `--- ${from}\n+++ ${name}\n${oneHunk(a, b)}`
  if (patch.length <= MOST_CHARACTERS) return patch
  const kept = patch.slice(0, MOST_CHARACTERS).toWellFormed()
  return `${kept}\n\\ ${patch.length - kept.length} more characters of this diff are left out\n`
}

/** Shows all between the first and the last difference as replaced. */
function oneHunk(before: string, after: string): string {
  const linesOf = (text: string): string[] => (text === "" ? [] : text.split(/(?<=\n)/))
  const [a, b] = [linesOf(before), linesOf(after)]
  const shorter = Math.min(a.length, b.length)
  let [head, tail] = [0, 0]
  while (head < shorter && a[head] === b[head]) head++
  while (head + tail < shorter && a.at(-1 - tail) === b.at(-1 - tail)) tail++
  const [removed, added] = [a.slice(head, a.length - tail), b.slice(head, b.length - tail)]
  const range = ({ length }: string[]): string => `${length === 0 ? head : head + 1},${length}`
  const marked = (sign: string, lines: string[]): string =>
    lines.map((line) => sign + (line.endsWith("\n") ? line : `${line}\n\\ No newline at end of file\n`)).join("")
  return `@@ -${range(removed)} +${range(added)} @@\n${marked("-", removed)}${marked("+", added)}`
}
