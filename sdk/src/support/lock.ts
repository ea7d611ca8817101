// A lock between processes. The lock libraries judge an owner dead by a timer, which makes a resume after a crash
// wait, and lets a suspended process lose its lock. This one asks the system whether the owner lives.
import { mkdirSync, readFileSync, readlinkSync, rmSync, symlinkSync } from "node:fs"
import { hostname } from "node:os"
import { dirname } from "node:path"
import { TenonError } from "@tenon/kernel"
import { notWritten } from "./files.ts"
import { errorCode } from "./paths.ts"

const WAIT_MS = 10_000

export type Lock = { readonly release: () => void } | { readonly owner: string }

/** Tells a process from a later one with its id. Empty where there is no /proc, and `gone` for a zombie. */
function startOf(pid: number): string {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1")
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ")
    return fields[0] === "Z" ? "gone" : (fields[19] ?? "")
  } catch {
    return ""
  }
}

let self: string | undefined

function isAlive(owner: string): boolean {
  const [pid = "", start = "", host] = owner.split(":")
  if (!/^[1-9]\d*$/.test(pid)) return false
  if (host !== hostname()) return true
  try {
    process.kill(Number(pid), 0)
  } catch (error) {
    if (errorCode(error) !== "EPERM") return false
  }
  return [start, ""].includes(startOf(Number(pid)))
}

function ownerOf(path: string): string | undefined {
  try {
    return readlinkSync(path)
  } catch (error) {
    if (errorCode(error) === "ENOENT") return undefined
    throw error
  }
}

/** The lock is a symbolic link, which is made in one step with its content, and needs no space on a full disk. */
export function tryLock(path: string): Lock {
  self ??= `${process.pid}:${startOf(process.pid)}:${hostname()}`
  for (;;) {
    try {
      symlinkSync(self, path)
      return { release: () => rmSync(path, { force: true }) }
    } catch (error) {
      if (errorCode(error) !== "EEXIST") throw error
    }
    const owner = ownerOf(path)
    if (owner === undefined) continue
    const [pid, , host] = owner.split(":")
    if (isAlive(owner)) return { owner: `process ${pid}${host === hostname() ? "" : ` on ${host}`}` }
    // Only one taker may remove a dead owner's lock, or the slower would remove the quicker's new one.
    const takeover = tryLock(`${path}.takeover`)
    if ("owner" in takeover) return takeover
    try {
      if (ownerOf(path) === owner) rmSync(path, { force: true })
    } finally {
      takeover.release()
    }
  }
}

/** Whether a living process holds the lock. It changes nothing. */
export const isLocked = (path: string): boolean => isAlive(ownerOf(path) ?? "")

function tryLockBeside(file: string): Lock {
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
    return tryLock(`${file}.lock`)
  } catch (error) {
    throw notWritten(file, error)
  }
}

/** Runs `work` while holding `FILE.lock`, waiting up to ten seconds for it. A missing folder is made, and private. */
export async function withFileLock<T>(file: string, work: () => T | Promise<T>): Promise<T> {
  const deadline = Date.now() + WAIT_MS
  for (;;) {
    const lock = tryLockBeside(file)
    if ("release" in lock) {
      try {
        return await work()
      } finally {
        lock.release()
      }
    }
    if (Date.now() > deadline) {
      throw new TenonError("locked", `${file} is held by ${lock.owner}. If that has ended, remove ${file}.lock.`)
    }
    await new Promise((resolve) => setTimeout(resolve, 5 + Math.random() * 20))
  }
}
