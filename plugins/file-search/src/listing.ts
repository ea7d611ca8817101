import { relative } from "node:path"
import { isInside, type ToolContext } from "@tenon/sdk"

/** Room for the notes after the lines. */
const NOTES = 200

/** A path that the other tools take as it is. */
export const shownPath = (file: string, { directory }: ToolContext): string =>
  isInside(directory, file) ? relative(directory, file).replace(/^(?=[-~])/, "./") || "." : file

/** The lines of a result, up to a count and the output limit. */
export class Listing {
  readonly #lines: string[] = []
  readonly #most: number
  #room: number
  #hasMore = false

  constructor(most: number, { outputLimit }: ToolContext) {
    this.#most = most
    this.#room = outputLimit - NOTES
  }

  /** False once it is full. */
  add(line: string): boolean {
    this.#room -= line.length + 1
    this.#hasMore ||= this.#lines.length === this.#most || this.#room < 0
    if (!this.#hasMore) this.#lines.push(line)
    return !this.#hasMore
  }

  /** It never says how many files were withheld: with a pattern, that would spell out a secret. */
  text(ifEmpty: string, isPartial: boolean): string {
    return [
      this.#lines.join("\n") || ifEmpty,
      ...(this.#hasMore ? [`[Only the first ${this.#lines.length} are shown. Narrow the pattern or the path.]`] : []),
      ...(isPartial ? ["[Some files or folders could not be read.]"] : []),
    ].join("\n")
  }
}
