// All that a command writes. Writes are synchronous, so nothing is lost at exit and no stream has to be loaded.
import { writeSync } from "node:fs"
import { errorCode, jsonLine } from "@tenon/sdk"
import { stripControls } from "@tenon/sdk/host"

export const EXIT = { done: 0, failed: 1, usage: 2, parked: 3, interrupted: 130 } as const

const READER_GONE: readonly (string | undefined)[] = ["EPIPE", "ECONNRESET", "ENOTCONN", "EIO", "EBADF"]

/** False if nobody reads any more, as after `| head`. */
export function write(descriptor: 1 | 2, text: string): boolean {
  const bytes = Buffer.from(text)
  for (let sent = 0; sent < bytes.length; ) {
    try {
      sent += writeSync(descriptor, bytes, sent)
    } catch (error) {
      if (errorCode(error) === "EAGAIN") Bun.sleepSync(1)
      else if (descriptor === 2 || READER_GONE.includes(errorCode(error))) return false
      else throw error
    }
  }
  return true
}

/** Writes a line to stdout, less any terminal control sequence. */
export const print = (line: string): void => void write(1, `${stripControls(line)}\n`)

export const printError = (line: string): void => void write(2, `${stripControls(line)}\n`)

export const printJson = (value: unknown): boolean => write(1, `${jsonLine(value)}\n`)

interface Notice {
  readonly level: string
  readonly message: string
  readonly remedy?: string
}

export const describeNotice = ({ level, message, remedy }: Notice): string =>
  `${level === "info" ? "note" : level}: ${message}${remedy ? ` ${remedy}` : ""}`

export const printDiagnostic = (notice: Notice): void => printError(describeNotice(notice))

/** Pads the cells of each row, so that they line up. */
export function columns(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = []
  for (const row of rows) for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, cell.length)
  return rows.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join("  ")
      .trimEnd(),
  )
}
