// Earlier contents of files, named by their hash. The log holds only the hashes.
import { createHash } from "node:crypto"
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, utimesSync } from "node:fs"
import { dirname, join } from "node:path"
import { type FileChange, messageOf, TenonError, writeFileAtomic, z } from "@tenon/sdk"

const KEPT_DAYS = 30

const Hash = z.string().regex(/^[0-9a-f]{64}$/)

/** The data of a `checkpoints.saved` event. */
export const Saved = z.object({
  version: z.literal(1),
  path: z.string(),
  /** Absent for a new file. */
  before: Hash.optional(),
  after: Hash,
  /** The outermost folder that was made for a new file. */
  madeFolder: z.string().optional(),
  /** Orders changes across the logs of a session and its subagents. */
  at: z.number(),
})
export type Saved = z.infer<typeof Saved>

export const hashOf = (bytes: Uint8Array): string => createHash("sha256").update(bytes).digest("hex")

const folderOf = (home: string): string => join(home, "checkpoints", "v1")

export const snapshotPath = (home: string, hash: string): string => join(folderOf(home), hash)

export function loadSnapshot(home: string, hash: string): Buffer | undefined {
  const path = snapshotPath(home, hash)
  const bytes = existsSync(path) ? readFileSync(path) : undefined
  return bytes && hashOf(bytes) === hash ? bytes : undefined
}

function store(home: string, bytes: Uint8Array): string {
  const hash = hashOf(bytes)
  try {
    mkdirSync(folderOf(home), { recursive: true, mode: 0o700 })
    if (loadSnapshot(home, hash)) utimesSync(snapshotPath(home, hash), new Date(), new Date())
    else writeFileAtomic(snapshotPath(home, hash), bytes, 0o600)
  } catch (error) {
    throw new TenonError("storage", `Nothing was changed, since no copy for /undo could be kept: ${messageOf(error)}`)
  }
  return hash
}

export function recordChange(home: string, { path, before, after }: FileChange): Saved {
  let madeFolder: string | undefined
  for (let folder = dirname(path); !existsSync(folder); folder = dirname(folder)) madeFolder = folder
  const at = performance.timeOrigin + performance.now()
  return { version: 1, path, before: before && store(home, before), after: hashOf(after), madeFolder, at }
}

export function pruneSnapshots(home: string): void {
  if (!existsSync(folderOf(home))) return
  const oldest = Date.now() - KEPT_DAYS * 24 * 3600 * 1000
  for (const name of readdirSync(folderOf(home))) {
    const path = snapshotPath(home, name)
    const stats = statSync(path, { throwIfNoEntry: false })
    if (stats?.isFile() && stats.mtimeMs < oldest) rmSync(path, { force: true })
  }
}
