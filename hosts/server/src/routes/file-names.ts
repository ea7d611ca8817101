// Completes `@` in a prompt. What the user typed only filters a list; it is never opened as a path.
import { readdir } from "node:fs/promises"
import { join } from "node:path"

const MOST_FILES = 200_000
const MOST_WALKED = 20_000
const KEPT_MS = 3000
const GIT_TIMEOUT_MS = 5000

/** Undefined outside a repository. The repository's own configuration must not get to run a monitor program. */
async function askGit(cwd: string): Promise<string[] | undefined> {
  const { execFile } = await import("node:child_process")
  const args = ["-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
  const { PATH, HOME, XDG_CONFIG_HOME } = process.env
  const options = { cwd, env: { PATH, HOME, XDG_CONFIG_HOME }, maxBuffer: 64 << 20, timeout: GIT_TIMEOUT_MS }
  return new Promise((resolve) => {
    execFile("git", args, options, (error, stdout) => resolve(error ? undefined : stdout.split("\0", MOST_FILES)))
  })
}

/** Nearest first, and never through a link. */
async function walk(root: string): Promise<string[]> {
  const found: string[] = []
  const folders = [""]
  for (const folder of folders) {
    if (found.length >= MOST_WALKED) break
    for (const entry of await readdir(join(root, folder), { withFileTypes: true }).catch(() => [])) {
      const path = folder + entry.name + (entry.isDirectory() ? "/" : "")
      found.push(path)
      if (entry.isDirectory() && entry.name !== "node_modules" && !entry.name.startsWith(".")) folders.push(path)
    }
  }
  return found
}

async function namesIn(directory: string): Promise<readonly string[]> {
  const names = new Set<string>()
  const tracked = (await askGit(directory))?.filter((path) => path !== "")
  for (const path of tracked?.length ? tracked : await walk(directory)) {
    for (let end = path.indexOf("/"); end >= 0; end = path.indexOf("/", end + 1)) names.add(path.slice(0, end + 1))
    names.add(path)
  }
  return [...names].sort((a, b) => a.length - b.length || (a < b ? -1 : 1))
}

function hasInOrder(text: string, letters: string): boolean {
  let at = 0
  for (const letter of letters) {
    at = text.indexOf(letter, at) + 1
    if (at === 0) return false
  }
  return true
}

/** Lower is better. */
function rank(path: string, query: string): number | undefined {
  const name = path.slice(path.lastIndexOf("/", path.length - 2) + 1)
  if (path === query + name) return 0
  if (name.startsWith(query) || (query.includes("/") && path.startsWith(query))) return 1
  if (name.includes(query)) return 2
  if (path.includes(query)) return 3
  return hasInOrder(path, query) ? 4 : undefined
}

export class FileNames {
  readonly #lists = new Map<string, Promise<readonly string[]>>()

  async complete(directory: string, typed: string, limit: number): Promise<string[]> {
    const query = typed.toLowerCase().replace(/^\.\//, "")
    const ranks: string[][] = [[], [], [], [], []]
    for (const path of await this.#list(directory)) {
      const group = ranks[rank(path.toLowerCase(), query) ?? ranks.length]
      if (group && group.length < limit) group.push(path)
    }
    return ranks.flat().slice(0, limit)
  }

  /** One listing serves a burst of key presses. */
  #list(directory: string): Promise<readonly string[]> {
    const list =
      this.#lists.get(directory) ??
      namesIn(directory).finally(() => setTimeout(() => this.#lists.delete(directory), KEPT_MS).unref())
    this.#lists.set(directory, list)
    return list
  }
}
