import { closeSync, fdatasync, ftruncateSync, writeSync } from "node:fs"
import { jsonLine, type SessionWriter, type StoredEvent } from "@tenon/sdk"
import { onDisk, storageError } from "./errors.ts"
import type { Position, Reading } from "./read-log.ts"

export const toLines = (events: readonly StoredEvent[]): string =>
  events.map((event) => `${jsonLine(event)}\n`).join("")

interface Held {
  readonly path: string
  readonly file: number
  /** Called after each flush. */
  flushed(): void
  closed(end: Position): void
}

/** Takes over an open file whose lock is held, and mends its tail. */
export function createWriter({ path, file, flushed, closed }: Held, reading: Reading): SessionWriter {
  let end = reading.end
  let torn = reading.tornBytes > 0
  let unflushed = false
  let open = true

  const write = (text: string, events: number): void => {
    const bytes = Buffer.from(text)
    if (torn) ftruncateSync(file, end.offset)
    torn = true
    try {
      for (let done = 0; done < bytes.length; )
        done += writeSync(file, bytes, done, bytes.length - done, end.offset + done)
    } catch (error) {
      // If this fails too, the next write or the next writer cuts the tail.
      ftruncateSync(file, end.offset)
      throw error
    }
    torn = false
    unflushed ||= bytes.length > 0
    end = { seq: end.seq + events, line: end.line + events, offset: end.offset + bytes.length }
  }
  const flush = async (): Promise<void> => {
    if (!unflushed) return
    unflushed = false
    await new Promise<void>((done, fail) =>
      fdatasync(file, (error) => (error ? fail(storageError(path, error)) : done())),
    )
    flushed()
  }

  if (reading.unterminated || torn) write(reading.unterminated ? "\n" : "", 0)
  const lost =
    reading.tornBytes > 0 ? `in an unfinished record, and those ${reading.tornBytes} bytes were removed` : undefined
  const mend = lost ?? (reading.unterminated ? "with no line end, which was added" : undefined)
  return {
    events: reading.events,
    mended: mend && `${path} ended ${mend}. All ${end.seq} whole events are kept.`,
    append(events) {
      if (!open) throw storageError(path, new Error("its writer is closed."))
      onDisk(path, () => write(toLines(events), events.length))
    },
    flush,
    async close() {
      if (!open) return
      open = false
      try {
        await flush()
      } finally {
        closeSync(file)
        closed(end)
      }
    },
  }
}
