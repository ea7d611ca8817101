// Reading a log. It never changes the file.
import { fstatSync, readSync } from "node:fs"
import { isEvent, type StoredEvent, TenonError } from "@tenon/sdk"

const LF = 0x0a
const FIRST_HEAD_BYTES = 8192
const MOST_HEAD_BYTES = 32 * 1024 * 1024

/** The place just after event `seq`. */
export interface Position {
  readonly seq: number
  readonly offset: number
  readonly line: number
}

export const START: Position = { seq: 0, offset: 0, line: 0 }

export interface Reading {
  readonly events: StoredEvent[]
  /** After the last whole event. */
  readonly end: Position
  /** The last event lacks its line end. */
  readonly unterminated: boolean
  /** The bytes of a record that was never finished. */
  readonly tornBytes: number
}

function readRange(file: number, from: number, to: number): Buffer {
  const bytes = Buffer.allocUnsafe(Math.max(0, to - from))
  let length = 0
  for (let got = 1; got > 0 && length < bytes.length; length += got) {
    got = readSync(file, bytes, length, bytes.length - length, from + length)
  }
  return bytes.subarray(0, length)
}

function isStoredEvent(value: unknown): value is StoredEvent {
  if (typeof value !== "object" || value === null) return false
  return (
    "v" in value &&
    Number.isInteger(value.v) &&
    "seq" in value &&
    Number.isInteger(value.seq) &&
    "time" in value &&
    typeof value.time === "string" &&
    "session" in value &&
    typeof value.session === "string" &&
    "type" in value &&
    typeof value.type === "string" &&
    "data" in value
  )
}

/** Tenon never writes half a character, so an id that held one could never be matched by a later event. */
const SURROGATE = /\\u[dD][89a-fA-F]/
const mend = (_key: string, value: unknown): unknown => (typeof value === "string" ? value.toWellFormed() : value)

/** The event on a line, or what is wrong with it. */
function parseLine(text: string, seq: number): StoredEvent | string {
  let value: unknown
  try {
    value = JSON.parse(text.charCodeAt(0) === 0xfeff ? text.slice(1) : text, SURROGATE.test(text) ? mend : undefined)
  } catch {
    return "it is not valid JSON"
  }
  if (!isStoredEvent(value)) return "it is not an event"
  return value.seq === seq ? value : `it holds event ${value.seq}, where ${seq} should be`
}

/** Lines end at LF only. Those up to `after` are counted, not parsed. */
function parse(path: string, bytes: Buffer, from: Position, after: number): Reading {
  const events: StoredEvent[] = []
  let { seq, line } = from
  let at = 0
  let unterminated = false
  while (at < bytes.length) {
    const lineEnd = bytes.indexOf(LF, at)
    const stop = lineEnd < 0 ? bytes.length : lineEnd
    const blank = stop - at < 16 && bytes.toString("latin1", at, stop).trim() === ""
    if (blank && lineEnd < 0) break
    if (!blank && (seq >= after || lineEnd < 0)) {
      const event = parseLine(bytes.toString("utf8", at, stop), seq + 1)
      if (typeof event === "string") {
        if (lineEnd < 0) break
        const remedy = "The file was left as it is. Mend that line, or remove it and all after it."
        throw new TenonError("damaged", `${path} is damaged at line ${line + 1}: ${event}. ${remedy}`)
      }
      if (event.seq > after) events.push(event)
    }
    if (!blank) seq += 1
    line += 1
    unterminated = lineEnd < 0
    at = Math.min(stop + 1, bytes.length)
  }
  return { events, end: { seq, line, offset: from.offset + at }, unterminated, tornBytes: bytes.length - at }
}

/** `known` saves reading the file from its start, if it is still the end of a line. */
export function readLog(path: string, file: number, after: number, known: Position = START): Reading {
  const { size } = fstatSync(file)
  const usable = known.seq > 0 && known.seq <= after && readRange(file, known.offset - 1, known.offset)[0] === LF
  const from = usable ? known : START
  return parse(path, readRange(file, from.offset, size), from, after)
}

/** The events up to the first prompt, or with `firstOnly` little more than the first. */
export function readHead(path: string, file: number, firstOnly = false): StoredEvent[] {
  const enough = (event: StoredEvent): boolean =>
    firstOnly ||
    (isEvent(event, "input.queued") && !event.data.command) ||
    (isEvent(event, "user.message") && event.data.source === undefined)
  const events: StoredEvent[] = []
  let at = 0
  for (let length = FIRST_HEAD_BYTES; ; length *= 8) {
    const bytes = readRange(file, 0, length)
    const whole = bytes.length < length
    while (at < bytes.length) {
      const lineEnd = bytes.indexOf(LF, at)
      if (lineEnd < 0 && !whole) break
      const stop = lineEnd < 0 ? bytes.length : lineEnd
      const event = parseLine(bytes.toString("utf8", at, stop), events.length + 1)
      if (typeof event === "string") {
        // Damage further on is reported when the session is opened.
        if (events.length > 0) return events
        throw new TenonError("damaged", `${path} is damaged at line 1: ${event}.`)
      }
      events.push(event)
      if (enough(event)) return events
      at = stop + 1
    }
    if (whole || length >= MOST_HEAD_BYTES) return events
  }
}
