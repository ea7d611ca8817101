import type { SessionContext } from "@tenon/sdk"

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
