import { hash } from "node:crypto"
import { readFileSync, statSync } from "node:fs"

/** A larger file is told by its size and time, so that reading a page of it does not read it all. */
const MOST_HASHED = 2 * 1024 * 1024

export function versionOf(path: string): string {
  const { size, mtimeMs, ino } = statSync(path)
  if (size > MOST_HASHED || size === 0) return size === 0 ? "empty" : `${ino}:${size}:${mtimeMs}`
  return hash("sha256", readFileSync(path), "base64")
}
