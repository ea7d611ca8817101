import { isatty } from "node:tty"
import { TenonError } from "@tenon/sdk"
import { locate } from "@tenon/sdk/host"
import type { TuiOptions } from "./options.ts"
import { watchEndings } from "./terminal/endings.ts"

export type { TuiOptions } from "./options.ts"
export { stack } from "./stack.ts"

/** Compiles JSX when this runs from source. Not a literal, so that it stays out of a bundle. */
const SOURCE_TRANSFORM = ["@opentui/solid", "preload"].join("/")

export const hasTerminal = (): boolean => isatty(0) && isatty(1) && process.env.TERM !== "dumb"

/** Runs the terminal interface until the user leaves it. Resolves with an exit status, the terminal restored. */
export async function startTui(options: TuiOptions = {}): Promise<number> {
  if (options.directory !== undefined && !options.attach) locate(options.directory)
  if (!hasTerminal()) {
    throw new TenonError("invalid", 'The interface needs a terminal. Without one, use: tenon run "PROMPT"')
  }
  const { stdin } = process
  using endings = watchEndings()
  // From here on, what is typed waits unechoed and unchanged for the editor.
  stdin.setRawMode(true)
  try {
    // It awaits at its top level, so the bundle can only require it once it has been imported.
    await import("@opentui/core")
    if (import.meta.url.endsWith(".ts")) await import(SOURCE_TRANSFORM)
    return await (await import("./run.ts")).runTui(options, endings)
  } finally {
    // After a hang-up this fails, and there is nothing to restore.
    stdin.once("error", () => undefined).setRawMode(false)
  }
}
