// Only what exists can be mounted over. So a guarded folder that is missing is made, empty, and removed again later.
import { createHash } from "node:crypto"
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from "node:fs"
import { dirname, join } from "node:path"
import { errorCode } from "@tenon/sdk"

/** The sticky bit tells a placeholder, also one that another process left, from a folder of the user's. */
const MARKED = 0o1700

export class Placeholders {
  readonly #name = `sandbox-${crypto.randomUUID()}`
  readonly #held = new Set<string>()
  #stubs: string | undefined

  /** `folder` must be out of every command's reach. */
  keepStubsIn(folder: string): void {
    this.#stubs = join(folder, this.#name)
  }

  /** It ignores itself, so that `git clean` and `git stash -u` do not try to remove it. */
  emptyFolder(): string {
    return dirname(this.#stub("folder/.gitignore", "*\n"))
  }

  fileWith(content: string): string {
    return this.#stub(`file-${createHash("sha256").update(content).digest("hex")}`, content)
  }

  /** The placeholder for `path`, or for its outermost missing parent. None if the real thing is there. */
  hold(path: string): string | undefined {
    let top = path
    while (!existsSync(dirname(top)) || isPlaceholder(dirname(top))) top = dirname(top)
    if (existsSync(top) && !isPlaceholder(top)) return undefined
    try {
      mkdirSync(top, { recursive: true })
      chmodSync(top, MARKED)
    } catch (error) {
      // Then a command cannot make it either.
      if (["EACCES", "EROFS", "ENOTDIR"].includes(errorCode(error) ?? "")) return undefined
      throw error
    }
    this.#held.add(top)
    return top
  }

  /** Removing a folder would lift the mount from a command that still runs, so one in use stays. */
  tidy({ isClosing = false } = {}): void {
    if (this.#held.size > 0) {
      const inUse = mountPoints(isClosing ? this.#name : undefined)
      for (const path of this.#held) if (!inUse.has(path)) this.#release(path)
    }
    if (isClosing && this.#stubs) rmSync(this.#stubs, { recursive: true, force: true })
  }

  #release(path: string): void {
    this.#held.delete(path)
    try {
      rmdirSync(path)
    } catch (error) {
      if (errorCode(error) === "ENOTEMPTY") chmodSync(path, MARKED & 0o777)
    }
  }

  #stub(name: string, content: string): string {
    if (!this.#stubs) throw new Error("The stubs have no folder yet.")
    const path = join(this.#stubs, name)
    if (existsSync(path)) return path
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, content)
    return path
  }
}

function isPlaceholder(path: string): boolean {
  const stats = lstatSync(path)
  return stats.isDirectory() && (stats.mode & 0o1777) === MARKED && readdirSync(path).length === 0
}

/** Where any process has a stub mounted, leaving out the stubs of `owner`. */
function mountPoints(owner: string | undefined): Set<string> {
  const points = new Set<string>()
  for (const pid of readdirSync("/proc").filter((name) => /^\d/.test(name))) {
    try {
      for (const [, source, point = ""] of readFileSync(`/proc/${pid}/mountinfo`, "utf8").matchAll(
        /\/(sandbox-[\w-]+)\/folder (\S+)/g,
      )) {
        if (source !== owner)
          points.add(point.replace(/\\(\d{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8))))
      }
    } catch {
      // The process has ended.
    }
  }
  return points
}
