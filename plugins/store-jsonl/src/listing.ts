import { fstatSync, readdirSync, statSync } from "node:fs"
import {
  errorCode,
  isEvent,
  type SessionPage,
  type SessionQuery,
  type SessionSummary,
  summarize,
  TenonError,
} from "@tenon/sdk"
import { storageError } from "./errors.ts"
import type { LogFolder } from "./folder.ts"
import type { Origin, Origins } from "./origins.ts"
import { readHead } from "./read-log.ts"

const DEFAULT_LIMIT = 50
const SORTED_FIRST = 200

interface Stamp {
  readonly id: string
  readonly updated: number
}

const newestFirst = (a: Stamp, b: Stamp): number => b.updated - a.updated || (a.id < b.id ? 1 : a.id > b.id ? -1 : 0)

export function summaryOf(folder: LogFolder, id: string): SessionSummary {
  return folder.reading(id, (path, file) => {
    const head = readHead(path, file)
    if (!head[0] || !isEvent(head[0], "session.created")) {
      throw new TenonError("damaged", `${path} is damaged at line 1: it does not start a session.`)
    }
    // The file's name counts, so that a copied log is a session of its own.
    return { ...summarize(head, fstatSync(file).mtime.toISOString()), id }
  })
}

function originOf(folder: LogFolder, id: string): Origin | undefined {
  try {
    const [first] = folder.reading(id, (path, file) => readHead(path, file, true))
    return first && isEvent(first, "session.created") ? [first.data.directory, first.data.parent ?? ""] : undefined
  } catch {
    // It belongs to no directory that we know of. The unfiltered list shows it as damaged.
    return undefined
  }
}

function idsIn(folder: LogFolder): string[] {
  try {
    return readdirSync(folder.path)
      .map((name) => folder.idOf(name))
      .filter((id) => id !== undefined)
  } catch (error) {
    if (errorCode(error) === "ENOENT") return []
    throw storageError(folder.path, error)
  }
}

function parseCursor(cursor: string): Stamp {
  const [, updated, id] = /^(\d+(?:\.\d+)?)~(.+)$/.exec(cursor) ?? []
  if (id === undefined) throw new TenonError("invalid", 'cursor: pass the "next" of the page before.')
  return { id, updated: Number(updated) }
}

function stampsOf(folder: LogFolder, ids: readonly string[], leftOut?: ReadonlySet<string>): Stamp[] {
  const stamps: Stamp[] = []
  for (const id of ids) {
    const updated = leftOut?.has(id) ? undefined : statSync(folder.fileOf(id), { throwIfNoEntry: false })?.mtimeMs
    if (updated !== undefined) stamps.push({ id, updated })
  }
  return stamps
}

/** Most lists end among the newest few, so the rest are sorted only when they are reached. */
function* inOrder(stamps: readonly Stamp[]): Generator<Stamp> {
  const cut = new Float64Array(stamps.map(({ updated }) => updated)).sort().at(-SORTED_FIRST) ?? 0
  yield* stamps.filter(({ updated }) => updated >= cut).sort(newestFirst)
  yield* stamps.filter(({ updated }) => updated < cut).sort(newestFirst)
}

export function listSessions(folder: LogFolder, origins: Origins, query: SessionQuery): SessionPage {
  const { directory, parent, limit = DEFAULT_LIMIT, cursor } = query
  const matches = ([where, under]: Origin): boolean =>
    (directory === undefined || where === directory) && (parent === undefined || under === (parent ?? ""))
  // Most sessions have no parent, so for that filter alone the cache would cost more than it saves.
  const isNarrow = directory !== undefined || Boolean(parent)
  let cacheWouldHelp = false
  const belongs = (id: string): boolean => {
    const origin = originOf(folder, id)
    if (!origin || matches(origin)) return origin !== undefined
    origins.add(id, origin)
    cacheWouldHelp = true
    return false
  }
  const last = cursor === undefined ? undefined : parseCursor(cursor)
  const ids = idsIn(folder)
  const stamps = stampsOf(folder, ids, isNarrow ? origins.failing(matches) : undefined)

  const sessions: SessionSummary[] = []
  let next: string | undefined
  try {
    for (const { id, updated } of inOrder(last ? stamps.filter((stamp) => newestFirst(last, stamp) < 0) : stamps)) {
      const summary = isNarrow && !belongs(id) ? undefined : listed(folder, id, new Date(updated).toISOString())
      if (!summary || (parent === null && summary.parent)) continue
      if (sessions.length >= limit) return { sessions, next }
      sessions.push(summary)
      next = `${updated}~${id}`
    }
    return { sessions }
  } finally {
    if (cacheWouldHelp) origins.complete(ids, (id) => originOf(folder, id))
  }
}

function listed(folder: LogFolder, id: string, time: string): SessionSummary | undefined {
  try {
    return summaryOf(folder, id)
  } catch (error) {
    if (!(error instanceof TenonError)) throw error
    if (error.code === "not_found") return undefined
    return { id, directory: "", title: `(cannot be read) ${error.message}`, createdAt: time, updatedAt: time }
  }
}
