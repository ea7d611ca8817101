import { isatty } from "node:tty"
import { EXIT, print, printError } from "@tenon/headless"
import { DEFAULT_PORT, serve } from "@tenon/server"
import { sharedFlags } from "../flags.ts"
import type { Subcommand } from "../subcommand.ts"

const CLOSE_DEADLINE_MS = 15_000

/** Resolves at the first signal. From then on a second Ctrl+C, or a plugin that will not let go, ends the process. */
async function stopSignal(): Promise<void> {
  // A handler for SIGHUP would undo nohup, under which stdout is never a terminal.
  const signals = ["SIGTERM", "SIGINT", ...(isatty(1) ? ["SIGHUP"] : [])]
  await new Promise((resolve) => {
    for (const signal of signals) process.on(signal, resolve)
  })
  process.on("SIGINT", () => process.exit(EXIT.interrupted))
  setTimeout(() => {
    printError("tenon: A plugin did not stop in time.")
    process.exit(EXIT.failed)
  }, CLOSE_DEADLINE_MS)
}

/** One project's plugin must not take the other projects' sessions down with it. */
function surviveStrayErrors(): void {
  const tell = (error: unknown): void =>
    printError(`tenon: An error was left unhandled: ${error instanceof Error ? error.stack : String(error)}`)
  process.on("unhandledRejection", tell).on("uncaughtException", tell)
}

export default {
  details: `The first line of stdout holds the URL, and the second the link to the web page.
Clients send "Authorization: Bearer TOKEN". The token is TENON_TOKEN, or else a new one, which is in the link.`,
  flags: {
    port: { type: "string", value: "N", description: `0 picks a free one. Default: ${DEFAULT_PORT}, if it is free` },
    host: { type: "string", value: "ADDRESS", description: "Where to listen. Default: 127.0.0.1" },
    "allow-host": { type: "string", value: "NAME,...", description: "More names by which clients call the server" },
    ...sharedFlags,
  },
  mostArgs: 0,
  async run(call) {
    const stopped = stopSignal()
    const server = await serve({
      flags: call.flags,
      port: call.integer("port", 0, 65_535),
      host: call.text("host"),
      allowHosts: call.text("allow-host")?.split(/\s*,\s*/),
    })
    surviveStrayErrors()
    print(`Tenon is listening on ${server.url}\nWeb page: ${server.link}`)
    if (!server.local) printError("Other machines can reach it, over plain HTTP. Prefer an SSH tunnel or a TLS proxy.")
    await stopped
    await server.close()
    return EXIT.done
  },
} satisfies Subcommand
