import { spawn } from "node:child_process"
import type { CliRenderer } from "@opentui/core"
import type { Environment } from "@tenon/sdk"

function localCopier(env: Environment): string[] | undefined {
  const commands = [
    process.platform === "darwin" && ["pbcopy"],
    env.WAYLAND_DISPLAY && ["wl-copy"],
    env.DISPLAY && ["xclip", "-selection", "clipboard"],
    env.DISPLAY && ["xsel", "--clipboard", "--input"],
    env.WSL_DISTRO_NAME && ["clip.exe"],
    env.TMUX && ["tmux", "load-buffer", "-w", "-"],
  ]
  return commands.filter((command) => Array.isArray(command)).find(([name = ""]) => Bun.which(name))
}

/** Through the terminal, which also works over SSH, and through the system, since some terminals ignore that. */
export function copyText(renderer: CliRenderer, env: Environment, text: string): boolean {
  const sent = renderer.copyToClipboardOSC52(text)
  const [name, ...args] = localCopier(env) ?? []
  if (name === undefined) return sent
  const child = spawn(name, args, { env, stdio: ["pipe", "ignore", "ignore"] })
  child.on("error", () => undefined).unref()
  child.stdin.on("error", () => undefined).end(text)
  return true
}
