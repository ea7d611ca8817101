import { EXIT } from "./output.ts"

/** How long plugins get to stop. A repeated signal does not shorten it: `npm start` passes each one on twice. */
const DEADLINE_MS = 10_000

/** Aborts on SIGINT, SIGTERM or SIGHUP, in place of ending the process at once. */
export function stopOnSignals(): AbortController {
  const stop = new AbortController()
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(name, () => stop.abort())
  stop.signal.addEventListener("abort", () => setTimeout(() => process.exit(EXIT.interrupted), DEADLINE_MS))
  return stop
}
