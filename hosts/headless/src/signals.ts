import { EXIT, printError } from "./output.ts"

/** How long plugins get to stop. A repeated signal does not shorten it: `npm start` passes each one on twice. */
const DEADLINE_MS = 10_000

/** Aborts on SIGINT, SIGTERM or SIGHUP, in place of ending the process at once. */
export function stopOnSignals(): AbortController {
  const stop = new AbortController()
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(name, () => stop.abort())
  stop.signal.addEventListener("abort", () => setTimeout(() => process.exit(EXIT.interrupted), DEADLINE_MS))
  return stop
}

/**
 * An error from a plugin's timer or forgotten promise stops the run as a signal does, so that the log is closed and
 * what plugins hold is released. The stack's first frames name the file. The signal that it gives aborts on the first.
 */
export function stopOnStrayErrors(stop: AbortController): AbortSignal {
  const stray = new AbortController()
  const onError = (error: unknown): void => {
    if (stray.signal.aborted) return
    stray.abort()
    const text = error instanceof Error ? (error.stack ?? error.message) : String(error)
    printError(`tenon: An error was left unhandled: ${text.split("\n").slice(0, 4).join("\n")}`)
    stop.abort()
  }
  process.on("unhandledRejection", onError).on("uncaughtException", onError)
  return stray.signal
}
