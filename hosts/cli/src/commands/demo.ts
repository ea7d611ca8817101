import type { Subcommand } from "../subcommand.ts"

export default {
  details:
    "A scripted model drives the real tools in a scratch repository. Your own files and settings are not touched.",
  mostArgs: 0,
  flags: { keep: { type: "boolean", description: "Keep the scratch repository" } },
  async run(call) {
    const demo = { keep: call.has("keep") }
    const { hasTerminal, startTui } = await import("@tenon/tui")
    return hasTerminal() ? startTui({ demo }) : (await import("@tenon/headless/demo/play")).playDemo(demo)
  },
} satisfies Subcommand
