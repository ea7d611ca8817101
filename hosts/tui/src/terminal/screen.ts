// Taking the terminal over, lending it out, and giving it back.
import { CliRenderer } from "@opentui/core"
import { Input } from "./input.ts"

export interface Screen {
  readonly renderer: CliRenderer
  readonly input: Input
}

/** Whoever calls this handles signals and errors. On `process.exit` OpenTUI restores the terminal by itself. */
export async function openScreen(): Promise<Screen> {
  const { stdin, stdout } = process
  const renderer = new CliRenderer(stdin, stdout, stdout.columns || 80, stdout.rows || 24, {
    exitOnCtrlC: false,
    exitSignals: [],
    openConsoleOnError: false,
    autoFocus: false,
    enableMouseMovement: false,
    // Frames are only drawn on a change, so this costs nothing; it keeps a key from waiting for the next one.
    maxFps: 240,
    debounceDelay: 30,
  })
  // Before the first await, so that no key is lost.
  const input = new Input(renderer)
  await renderer.setupTerminal()
  return { renderer, input }
}

export async function closeScreen({ renderer }: Screen): Promise<void> {
  renderer.destroy()
  // After a hang-up there is no terminal left to restore.
  await renderer.closed.catch(() => undefined)
}

export async function lendTerminal<T>(renderer: CliRenderer, work: () => Promise<T>): Promise<T> {
  await renderer.suspend()
  try {
    return await work()
  } finally {
    if (!renderer.isDestroyed) await renderer.resume()
  }
}

/** Ctrl+Z. Sent to the process group, as the terminal would. The call returns once the shell has resumed us. */
export const suspendProcess = (renderer: CliRenderer): Promise<unknown> =>
  lendTerminal(renderer, async () => process.kill(0, "SIGTSTP"))
