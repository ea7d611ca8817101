// Finds the skills under the roots, and says why for each one that is left out.
import { type Dirent, lstatSync, readdirSync, realpathSync } from "node:fs"
import { basename } from "node:path"
import { type CapabilityEntry, type Diagnostic, errorCode, messageOf } from "@tenon/sdk"
import { readFields, SkillError } from "./frontmatter.ts"
import type { Root } from "./roots.ts"
import { HEAD_BYTES, readHead } from "./skill-file.ts"

export interface Skill {
  readonly entry: CapabilityEntry
  readonly file: string
  /** The real folder. */
  readonly folder: string
  readonly global: boolean
}

export interface Shelf {
  /** By id in lower case. */
  readonly skills: ReadonlyMap<string, Skill>
  readonly entries: readonly CapabilityEntry[]
  readonly problems: readonly Diagnostic[]
}

/** Skills may be grouped in folders, as in a cloned collection. */
const MOST_DEPTH = 4
const MOST_GROUPS = 2000
const MOST_NAME = 128
const MOST_DESCRIPTION = 4096
const NOT_SKILLS = new Set([".git", "node_modules"])

interface Place {
  readonly path: string
  readonly real: string
  readonly global: boolean
  readonly depth: number
}

const reasonOf = (error: unknown): string => {
  const code = errorCode(error)
  if (code === "ENOENT") return "it is a link to something that does not exist"
  if (code === "ELOOP") return "it is a loop of symbolic links"
  return code ? `it cannot be read (${code})` : messageOf(error)
}

class Scan {
  readonly skills = new Map<string, Skill>()
  readonly problems: Diagnostic[] = []
  /** Real folders, so that a link cycle ends and a skill that is linked twice loads once. */
  readonly #seen = new Set<string>()
  readonly #buffer = Buffer.alloc(HEAD_BYTES)
  #groups = 0

  async root({ path, global }: Root): Promise<void> {
    this.#groups = 0
    try {
      if (!lstatSync(path, { throwIfNoEntry: false })) return
      const real = realpathSync(path)
      if (this.#seen.has(real)) return
      this.#seen.add(real)
      await this.#group({ path, real, global, depth: 0 })
    } catch (error) {
      if (errorCode(error) !== "ENOTDIR") this.#skip(path, reasonOf(error))
    }
  }

  #skip(where: string, reason: string, level: Diagnostic["level"] = "warning"): void {
    this.problems.push({ level, message: `Skill skipped: ${where}: ${reason}.` })
  }

  /** Returns whether it held a skill, sound or not. */
  async #group(place: Place): Promise<boolean> {
    const entries = readdirSync(place.real, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1))
    const own = entries.find(({ name }) => name.toLowerCase() === "skill.md")
    if (own) await this.#skill(place, own.name, true)
    if (own && place.depth > 0) return true
    if (place.depth >= MOST_DEPTH) return false
    if (++this.#groups > MOST_GROUPS) {
      if (this.#groups === MOST_GROUPS + 1) this.#skip(place.path, `the search ends after ${MOST_GROUPS} other folders`)
      return true
    }
    let found = false
    for (const entry of entries) if (entry !== own && (await this.#child(place, entry))) found = true
    return found
  }

  async #child(parent: Place, entry: Dirent): Promise<boolean> {
    const path = `${parent.path}/${entry.name}`
    const atTop = parent.depth === 0
    const loose = (): false => {
      if (atTop && /^(?!readme|licen[sc]e|agents|claude|change|contrib).*\.(md|skill|zip)$/i.test(entry.name)) {
        this.#skip(`${path}:1`, "a skill is a folder with a SKILL.md in it")
      }
      return false
    }
    if (NOT_SKILLS.has(entry.name)) return false
    if (entry.isFile()) return loose()
    try {
      const real = entry.isDirectory() ? `${parent.real}/${entry.name}` : realpathSync(path)
      if (this.#seen.has(real)) {
        this.#skip(path, `it is the same folder as ${real}, which was already read`, "info")
        return true
      }
      this.#seen.add(real)
      const place = { path, real, global: parent.global, depth: parent.depth + 1 }
      if ((await this.#skill(place, "SKILL.md", false)) || (await this.#group(place))) return true
      if (atTop) this.#skip(path, "it has no SKILL.md", entry.name.startsWith(".") ? "info" : "warning")
      return false
    } catch (error) {
      if (errorCode(error) === "ENOTDIR") return loose()
      this.#skip(path, reasonOf(error))
      return true
    }
  }

  /** Returns whether the file is there. `listed` says that it is, if only as a dangling link. */
  async #skill({ path, real, global }: Place, fileName: string, listed: boolean): Promise<boolean> {
    const file = `${path}/${fileName}`
    try {
      const head = readHead(file, this.#buffer)
      const fields = await readFields(head)
      const folderName = basename(path)
      const name = fields.name || folderName
      if (!fields.description) throw new SkillError(head.firstLine, 'its frontmatter has no "description"')
      if (name.length > MOST_NAME) throw new SkillError(head.firstLine, `its name is over ${MOST_NAME} characters long`)
      const entry = {
        id: `skill:${name.replace(/[\s,\p{Cc}]+/gu, "-")}`,
        name,
        description: fields.description.slice(0, MOST_DESCRIPTION).toWellFormed(),
        aliases: name === folderName ? undefined : [folderName],
        userOnly: /^(true|yes|on|1)\b/i.test(fields["disable-model-invocation"] ?? ""),
      }
      const winner = this.skills.get(entry.id.toLowerCase())
      if (winner) this.#skip(`${file}:1`, `"${name}" is shadowed by ${winner.file}`)
      else this.skills.set(entry.id.toLowerCase(), { entry, file, folder: real, global })
    } catch (error) {
      if (!listed && ["ENOENT", "ENOTDIR"].includes(errorCode(error) ?? "")) return false
      this.#skip(`${file}:${error instanceof SkillError ? error.line : 1}`, reasonOf(error))
    }
    return true
  }
}

export async function scan(roots: readonly Root[]): Promise<Shelf> {
  const found = new Scan()
  for (const root of roots) await found.root(root)
  const { skills, problems } = found
  return { skills, problems, entries: [...skills.values()].map(({ entry }) => entry) }
}
