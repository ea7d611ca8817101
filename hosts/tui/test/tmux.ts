// A shell in a tmux server of its own, for the tests and the picture.
import { execFileSync } from "node:child_process"
import { setTimeout } from "node:timers/promises"

export interface Pane {
  /** Types text as it is. */
  type(text: string): void
  /** Presses keys by tmux's names for them. */
  press(...keys: string[]): void
  /** Resolves with the screen once it holds this. */
  see(wanted: string | RegExp): Promise<string>
  tmux(...args: string[]): string
  close(): void
}

interface Options {
  readonly socket: string
  readonly directory: string
  readonly env: Readonly<Record<string, string | undefined>>
  readonly columns?: number
  readonly rows?: number
}

export function openPane({ socket, directory, env, columns = 80, rows = 24 }: Options): Pane {
  const tmux = (...args: string[]): string =>
    execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", socket, ...args], {
      env: { ...env, LANG: "C.UTF-8", SHELL: "/bin/sh", PS1: "$ " },
      encoding: "utf8",
    })
  tmux("new-session", "-d", "-x", String(columns), "-y", String(rows), "-c", directory, "/bin/sh")
  return {
    tmux,
    type: (text) => void tmux("send-keys", "-l", "--", text),
    press: (...keys) => void tmux("send-keys", ...keys),
    async see(wanted) {
      for (const deadline = Date.now() + 30_000; ; await setTimeout(40)) {
        const screen = tmux("capture-pane", "-p")
        if (typeof wanted === "string" ? screen.includes(wanted) : wanted.test(screen)) return screen
        if (Date.now() > deadline) throw new Error(`No ${wanted} on the screen:\n${screen}`)
      }
    },
    close: () => void tmux("kill-server"),
  }
}
