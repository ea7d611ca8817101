import { lstatSync, readFileSync, rmdirSync, rmSync } from "node:fs"
import { dirname } from "node:path"
import { errorCode, isInside, messageOf, realPath, writeFileAtomic } from "@tenon/sdk"
import { hashOf, loadSnapshot, type Saved, snapshotPath } from "./snapshots.ts"

export type Outcome =
  | { readonly kind: "restored" | "removed" | "same" }
  | { readonly kind: "left"; readonly why: string; readonly mayPass?: boolean }

const PASSING: readonly (string | undefined)[] = ["ENOSPC", "EDQUOT", "EFBIG", "EROFS"]

/** Takes back one file's changes, given oldest first, if nothing else has changed it between or since. */
export function restoreFile(home: string, path: string, changes: readonly Saved[]): Outcome {
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false })
    const original = changes[0]?.before
    const changed = (when: string): Outcome => ({
      kind: "left",
      why: `it was changed ${when}${original ? `; its earlier content is in ${snapshotPath(home, original)}` : ""}`,
    })
    if (realPath(path) !== path || stats?.isFile() === false) return changed("since")
    const current = stats && hashOf(readFileSync(path))
    if (current === original) return { kind: "same" }

    let state = current
    for (const { before, after } of changes.toReversed()) {
      // A change is recorded before it is made, so it may never have happened.
      if (state !== after && state !== before) return changed(state === current ? "since" : "by something else too")
      state = before
    }

    if (original === undefined) {
      rmSync(path)
      return { kind: "removed" }
    }
    const bytes = loadSnapshot(home, original)
    if (!bytes) return { kind: "left", why: "its earlier content is no longer kept" }
    writeFileAtomic(path, bytes)
    return { kind: "restored" }
  } catch (error) {
    const cause = (error instanceof Error && error.cause) || error
    return { kind: "left", why: messageOf(error), mayPass: PASSING.includes(errorCode(cause)) }
  }
}

/** Removes the folders that were made for new files, as far as they are empty now. */
export function removeMadeFolders(changes: readonly Saved[]): void {
  const made = changes.flatMap(({ madeFolder }) => madeFolder ?? [])
  for (const { path } of changes) {
    try {
      for (let folder = dirname(path); made.some((top) => isInside(top, folder)); folder = dirname(folder)) {
        if (realPath(folder) === folder) rmdirSync(folder)
      }
    } catch {
      // It holds something else, or is gone already.
    }
  }
}
