import { startTui } from "@tenon/tui"
import { chosenSession, sessionFlags, sharedFlags } from "../flags.ts"
import type { Subcommand } from "../subcommand.ts"

export default {
  usage: "[DIR]",
  mostArgs: 1,
  flags: {
    ...sharedFlags,
    ...sessionFlags,
    setup: { type: "boolean", description: "Enter a provider's key or a server's address" },
  },
  run: (call) =>
    startTui({ ...chosenSession(call), directory: call.args[0], flags: call.flags, setup: call.has("setup") }),
} satisfies Subcommand
