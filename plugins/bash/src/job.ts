// One command, from its start to the end of its output.
import { type ChildProcess, spawn } from "node:child_process"
import type { Launch } from "@tenon/sdk"
import type { Output } from "./output.ts"
import { TAG_VARIABLE } from "./processes.ts"
import { Scanner } from "./scanner.ts"

export interface Job {
  readonly leader: ChildProcess
  /** The command's exit status. All that it printed has arrived by then. */
  readonly status: Promise<number>
  /** No process holds the output open any more. */
  readonly closed: Promise<void>
}

/**
 * `cat` puts a real pipe between the command and our socket, on which `> /dev/stderr` would fail. The mark shows where
 * the command's own output ends, however long a background process holds the pipe. Both outlast TERM, so that what a
 * command prints as it stops is kept.
 */
const relay = (mark: string): string =>
  `{ trap : TERM; "$@" 3>&-; s=$?; printf '\\036${mark}'; echo $s >&3; } 3>&2 2>&1 | { trap '' TERM; PATH=/bin:/usr/bin:$PATH; exec cat 2>&-; }`

/** As a shell reports a death by KILL. */
const KILLED = 137

export function startJob({ argv, cwd, env }: Launch, tag: string, secrets: readonly string[], output: Output): Job {
  const mark = crypto.randomUUID()
  const leader = spawn("/bin/sh", ["-c", relay(mark), "tenon", ...argv], {
    cwd,
    env: { ...env, [TAG_VARIABLE]: tag },
    // A session of its own: one group to signal, and no way to the user's terminal.
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
  })
  const marked = Promise.withResolvers<void>()
  const closed = Promise.withResolvers<void>()
  const exited = Promise.withResolvers<number>()

  const end = `\x1e${mark}`
  const scanner = new Scanner(
    [end, ...secrets],
    (bytes) => output.write(bytes),
    (needle) => (needle === end ? marked.resolve() : output.write(Buffer.from("[key]"))),
  )
  leader.stdout.on("data", (chunk: Buffer) => {
    scanner.write(chunk)
    // Frees it now. In a flood the collector falls behind by a hundred megabytes.
    if (chunk.buffer instanceof ArrayBuffer && chunk.buffer.byteLength === chunk.length) chunk.buffer.transfer(0)
  })
  leader.stdout.on("close", () => {
    scanner.flush()
    output.close()
    marked.resolve()
    closed.resolve()
  })
  leader.stderr.once("data", (chunk: Buffer) => exited.resolve(Number(/^\d+$/m.exec(chunk.toString())?.[0] ?? KILLED)))
  leader.stderr.on("close", () => exited.resolve(KILLED))
  leader.on("error", exited.reject)

  const status = Promise.all([exited.promise, marked.promise]).then(([code]) => code)
  return { leader, status, closed: closed.promise }
}
