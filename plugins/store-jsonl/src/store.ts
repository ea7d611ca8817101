import { closeSync, existsSync, fsyncSync, mkdirSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { isLocked, type SessionStore, TenonError, tryLock } from "@tenon/sdk"
import { notFound, onDisk } from "./errors.ts"
import { LogFolder } from "./folder.ts"
import { listSessions, summaryOf } from "./listing.ts"
import { Origins } from "./origins.ts"
import { type Position, readLog } from "./read-log.ts"
import { createWriter, toLines } from "./writer.ts"

const POSITIONS_KEPT = 1000

export function createStore(home: string): SessionStore {
  const folder = new LogFolder(join(home, "sessions"))
  const locks = join(home, "locks")
  const origins = new Origins(join(home, "cache", "session-origins-2.json"))
  /** Where each log ended when it was last seen, so that catching up reads only what is new. */
  const positions = new Map<string, Position>()
  const mine = new Set<string>()
  let folderUnflushed = false

  const remember = (id: string, end: Position): void => {
    positions.delete(id)
    positions.set(id, end)
    if (positions.size > POSITIONS_KEPT) positions.delete(positions.keys().next().value ?? id)
  }
  const lock = (id: string): (() => void) => {
    if (!existsSync(folder.fileOf(id))) throw notFound(id)
    const path = join(locks, id)
    const held = onDisk(path, () => {
      mkdirSync(locks, { recursive: true, mode: 0o700 })
      return tryLock(path)
    })
    if ("release" in held) {
      mine.add(id)
      return () => {
        mine.delete(id)
        held.release()
      }
    }
    const remedy = `Wait for it, or go on in a copy: tenon sessions fork ${id}. If it has ended, remove ${path}.`
    throw new TenonError("locked", `Session ${id} is in use by ${held.owner}. ${remedy}`)
  }
  /** A new file's name is durable only once its folder is. */
  const flushed = (): void => {
    if (!folderUnflushed) return
    folderUnflushed = false
    const handle = openSync(folder.path, "r")
    try {
      fsyncSync(handle)
    } catch {
      // Some file systems cannot flush a folder.
    }
    closeSync(handle)
  }

  return {
    create(id, events) {
      const path = folder.fileOf(id)
      if (existsSync(path)) throw new TenonError("conflict", `Session ${id} exists already.`)
      onDisk(path, () => {
        mkdirSync(folder.path, { recursive: true, mode: 0o700 })
        try {
          // A fork has history to lose; a new session is flushed with its first turn.
          writeFileSync(`${path}.new`, toLines(events), { mode: 0o600, flush: events.length > 1 })
          renameSync(`${path}.new`, path)
        } catch (error) {
          rmSync(`${path}.new`, { force: true })
          throw error
        }
      })
      folderUnflushed = true
    },
    open(id, after) {
      const path = folder.fileOf(id)
      const release = lock(id)
      let file: number | undefined
      try {
        file = folder.open(id, "r+")
        const closed = (end: Position): void => {
          remember(id, end)
          release()
        }
        const held = { path, file, flushed, closed }
        return onDisk(path, () => {
          const reading = readLog(path, held.file, after, positions.get(id))
          if (reading.end.seq >= Math.max(1, after)) return createWriter(held, reading)
          const why = after > 0 ? "has lost events since it was read. Open it in a new process" : "holds no whole event"
          throw new TenonError("damaged", `${path} ${why}.`)
        })
      } catch (error) {
        if (file !== undefined) closeSync(file)
        release()
        throw error
      }
    },
    read: (id, after) =>
      folder.reading(id, (path, file) => {
        const { events, end } = readLog(path, file, after, positions.get(id))
        remember(id, end)
        return events
      }),
    heldElsewhere: (id) => onDisk(folder.fileOf(id), () => !mine.has(id) && isLocked(join(locks, id))),
    get(id) {
      try {
        return summaryOf(folder, id)
      } catch (error) {
        if (error instanceof TenonError && error.code === "not_found") return undefined
        throw error
      }
    },
    list: (query) => listSessions(folder, origins, query),
    delete(id) {
      const release = lock(id)
      try {
        onDisk(folder.fileOf(id), () => rmSync(folder.fileOf(id)))
        positions.delete(id)
      } finally {
        release()
      }
    },
  }
}
