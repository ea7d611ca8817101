// What the reply `always` saved, in one file for each project.
import { createHash } from "node:crypto"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import {
  type Context,
  decodeText,
  errorCode,
  type Grant,
  messageOf,
  TenonError,
  withFileLock,
  writeFileAtomic,
  z,
} from "@tenon/sdk"

const VERSION = 1

const time = z.string().refine((text) => !Number.isNaN(Date.parse(text)), "not a date")
// Loose, so that what a later release adds survives a save by this one.
const Saved = z.looseObject({
  id: z.string(),
  action: z.string(),
  resource: z.string(),
  created: time,
  expires: time.optional(),
})
const Stored = z.looseObject({ version: z.literal(VERSION), grants: z.array(Saved) })
export type SavedGrant = z.infer<typeof Saved>

type Place = Pick<Context, "home" | "project">

const digest = (text: string, length: number): string =>
  createHash("sha256").update(text).digest("hex").slice(0, length)

export const grantsFile = ({ home, project }: Place): string => join(home, "grants", `${digest(project, 24)}.json`)

const isLive = ({ expires }: SavedGrant): boolean => expires === undefined || Date.parse(expires) > Date.now()

function load(file: string): z.infer<typeof Stored> {
  const damaged = (why: string): TenonError =>
    new TenonError("damaged", `The grants in ${file} cannot be read: ${why}. Mend the file, or remove it.`)
  let json: unknown
  try {
    json = JSON.parse(decodeText(readFileSync(file)) ?? "")
  } catch (error) {
    if (errorCode(error) === "ENOENT") return { version: VERSION, grants: [] }
    throw damaged(messageOf(error))
  }
  const parsed = Stored.safeParse(json)
  if (parsed.success) return parsed.data
  if (z.object({ version: z.number().gt(VERSION) }).safeParse(json).success) {
    throw new TenonError("damaged", `The grants in ${file} were saved by a newer Tenon. Upgrade to use them.`)
  }
  throw damaged(parsed.error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`)[0] ?? "")
}

export const readGrants = (place: Place): SavedGrant[] => load(grantsFile(place)).grants.filter(isLive)

/** Expired grants are dropped on the way. If the file is damaged, or `change` throws, nothing is written. */
export async function changeGrants(place: Place, change: (grants: SavedGrant[]) => SavedGrant[]): Promise<void> {
  const file = grantsFile(place)
  await withFileLock(file, () => {
    const stored = load(file)
    const next = { ...stored, project: place.project, grants: change(stored.grants.filter(isLive)) }
    writeFileAtomic(file, `${JSON.stringify(next, null, 2)}\n`, 0o600)
  })
}

export function addGrants(place: Place, grants: readonly Grant[]): Promise<void> {
  return changeGrants(place, (saved) => {
    const byId = new Map(saved.map((grant) => [grant.id, grant]))
    for (const { action, resource } of grants) {
      const id = digest(JSON.stringify([action, resource]), 10)
      if (!byId.has(id)) byId.set(id, { id, action, resource, created: new Date().toISOString() })
    }
    return [...byId.values()]
  })
}
