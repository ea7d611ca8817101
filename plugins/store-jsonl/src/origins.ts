// Each session's directory and parent, which never change. They are cached in one file, so that a filtered list
// need not open every log. The cache can be deleted at any time.
import { readFileSync } from "node:fs"
import { writeFileAtomic } from "@tenon/sdk"

export type Origin = readonly [directory: string, parent: string]

/** Below this, reading the logs is quicker than writing the cache. */
const WORTH_SAVING = 50

export class Origins {
  readonly #path: string
  #known?: Map<string, Origin>

  constructor(path: string) {
    this.#path = path
  }

  /** The ids whose origin passes the test. `look` reads one from its log. */
  filter(
    ids: readonly string[],
    look: (id: string) => Origin | undefined,
    test: (origin: Origin) => boolean,
  ): string[] {
    this.#known ??= this.#load()
    const known = this.#known
    let learned = 0
    const passed = ids.filter((id) => {
      const cached = known.get(id)
      const origin = cached ?? look(id)
      if (origin && !cached) {
        known.set(id, origin)
        learned += 1
      }
      return origin !== undefined && test(origin)
    })
    if (learned >= WORTH_SAVING) this.#save(ids, known)
    return passed
  }

  /** Rows of `[directory, parent, ...ids]`. */
  #load(): Map<string, Origin> {
    const known = new Map<string, Origin>()
    try {
      const rows: unknown = JSON.parse(readFileSync(this.#path, "utf8"))
      for (const row of Array.isArray(rows) ? rows : []) {
        if (!Array.isArray(row) || !row.every((cell) => typeof cell === "string")) return new Map()
        const [directory = "", parent = "", ...ids] = row
        const origin: Origin = [directory, parent]
        for (const id of ids) known.set(id, origin)
      }
    } catch {
      // Missing or damaged, so it is rebuilt.
    }
    return known
  }

  #save(ids: readonly string[], known: ReadonlyMap<string, Origin>): void {
    const rows = new Map<string, string[]>()
    for (const id of ids) {
      const origin = known.get(id)
      if (!origin) continue
      const row = rows.get(origin.join("\0")) ?? [...origin]
      row.push(id)
      rows.set(origin.join("\0"), row)
    }
    try {
      writeFileAtomic(this.#path, JSON.stringify([...rows.values()]), 0o600)
    } catch {
      // Listing must work in a read-only home too.
    }
  }
}
