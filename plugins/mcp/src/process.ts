// A server's process, in a group of its own. The official stdio transport ends only the process that it started, which
// leaves the server behind when that was a wrapper such as npx.
import type { ChildProcessWithoutNullStreams } from "node:child_process"
import { existsSync } from "node:fs"
import { errorCode } from "@tenon/sdk"
import type { Command } from "./target.ts"

const AFTER_END_OF_INPUT_MS = 200
const AFTER_SIGTERM_MS = 1000
const STDERR_KEPT = 4000

/** What `work` gives, or `undefined` once the time is up. */
export async function within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  const late = Promise.withResolvers<undefined>()
  const timer = setTimeout(() => late.resolve(undefined), ms)
  try {
    return await Promise.race([work, late.promise])
  } finally {
    clearTimeout(timer)
  }
}

export class ServerProcess {
  readonly child: ChildProcessWithoutNullStreams
  /** Says how it ended. */
  readonly ended: Promise<string>
  /** The end of what it wrote there. */
  stderr = ""
  /** Every process that had its pipes is gone. */
  readonly #closed: Promise<void>
  #ending?: Promise<void>

  constructor({ command, args, cwd, env }: Command) {
    if (!existsSync(cwd)) throw new Error(`its "cwd", ${cwd}, does not exist`)
    // Not imported, because it would then load before the first request.
    const { spawn } = process.getBuiltinModule("node:child_process")
    const child = spawn(command, args, { cwd, env, detached: true })
    this.child = child
    // The end of the process is what gets reported.
    child.stdin?.on("error", () => {})
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      this.stderr = (this.stderr + text).slice(-STDERR_KEPT)
    })
    this.#closed = new Promise((resolve) => child.on("close", () => resolve()).on("error", () => resolve()))
    this.ended = new Promise((resolve) => {
      child.on("error", (error) => {
        const code = errorCode(error)
        resolve(`cannot be started: ${code === "ENOENT" ? `there is no command "${command}"` : `${command}: ${code}`}`)
      })
      child.on("exit", async (status, signal) => {
        // Its last answer may still be in the pipe.
        await within(100, this.#closed)
        resolve(signal ? `was ended by ${signal}` : `exited with status ${status}`)
      })
    })
    process.on("exit", this.#kill)
  }

  end(): Promise<void> {
    this.#ending ??= this.#end()
    return this.#ending
  }

  async #end(): Promise<void> {
    const { stdin, stdout, stderr } = this.child
    stdin?.end()
    await within(AFTER_END_OF_INPUT_MS, this.#closed)
    this.#signal("SIGTERM")
    await within(AFTER_SIGTERM_MS, this.#closed)
    this.#kill()
    await within(AFTER_SIGTERM_MS, this.#closed)
    process.off("exit", this.#kill)
    for (const pipe of [stdin, stdout, stderr]) pipe?.destroy()
  }

  readonly #kill = (): void => this.#signal("SIGKILL")

  #signal(signal: NodeJS.Signals): void {
    try {
      if (this.child.pid !== undefined) process.kill(-this.child.pid, signal)
    } catch {
      // The group is empty.
    }
  }
}
