import { playDemo } from "@tenon/headless/demo/play"
import type { Subcommand } from "../subcommand.ts"

export default {
  details:
    "A scripted model drives the real tools in a scratch repository. Your own files and settings are not touched.",
  mostArgs: 0,
  flags: { keep: { type: "boolean", description: "Keep the scratch repository" } },
  run: (call) => playDemo({ keep: call.has("keep") }),
} satisfies Subcommand
