import { readFileSync, statSync } from "node:fs"
import type { SessionContext } from "@tenon/sdk"

/** A larger file is told by its size and time, so that reading a page of it does not read it all. */
const MOST_HASHED = 2 * 1024 * 1024

export async function versionOf(path: string): Promise<string> {
  const { size, mtimeMs, ino } = statSync(path)
  if (size > MOST_HASHED || size === 0) return size === 0 ? "empty" : `${ino}:${size}:${mtimeMs}`
  return Buffer.from(await crypto.subtle.digest("SHA-256", readFileSync(path))).toString("base64")
}

/** The versions of each file that a session's model has met. Older ones count too, since an undo brings them back. */
export class KnownVersions {
  readonly #versions = new Map<string, Set<string>>()

  add({ session }: SessionContext, path: string, version: string): void {
    const key = `${session.id}:${path}`
    this.#versions.set(key, (this.#versions.get(key) ?? new Set<string>()).add(version))
  }

  /** True if the model has met the file, but never in this version. */
  isStale({ session }: SessionContext, path: string, version: string): boolean {
    return this.#versions.get(`${session.id}:${path}`)?.has(version) === false
  }
}
