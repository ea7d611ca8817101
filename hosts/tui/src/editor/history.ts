// Earlier prompts, one JSON line each, shared by every terminal of this user.
import { appendFileSync, mkdirSync, readFileSync } from "node:fs"
import { dirname } from "node:path"

const MOST_ENTRIES = 500
const LONGEST_STORED = 20_000

function textOfLine(line: string): string[] {
  try {
    const entry: unknown = JSON.parse(line)
    return typeof entry === "object" && entry && "text" in entry && typeof entry.text === "string" ? [entry.text] : []
  } catch {
    return []
  }
}

export class History {
  readonly #file: string
  #loaded: string[] | undefined
  /** How far back the editor is; 0 is the draft. */
  #depth = 0
  #draft = ""

  constructor(file: string) {
    this.#file = file
  }

  /** Oldest first. */
  get entries(): string[] {
    try {
      this.#loaded ??= readFileSync(this.#file, "utf8").split("\n").slice(-MOST_ENTRIES).flatMap(textOfLine)
    } catch {
      this.#loaded = []
    }
    return this.#loaded
  }

  /** With `store: false` it is only kept while this process lives. */
  add(text: string, { store = true } = {}): void {
    this.#depth = 0
    if (this.entries.at(-1) === text) return
    this.entries.push(text)
    if (!store || text.length > LONGEST_STORED) return
    try {
      mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 })
      appendFileSync(this.#file, `${JSON.stringify({ v: 1, text })}\n`, { mode: 0o600 })
    } catch {
      // The session's own log fails for the same reason, and says so.
    }
  }

  /** One entry back (1) or forward (-1). The draft comes back at the near end. */
  step(by: 1 | -1, shown: string): string | undefined {
    const depth = this.#depth + by
    if (depth < 0 || depth > this.entries.length) return undefined
    if (this.#depth === 0) this.#draft = shown
    this.#depth = depth
    return depth === 0 ? this.#draft : this.entries.at(-depth)
  }
}
