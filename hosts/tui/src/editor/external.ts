import { spawn } from "node:child_process"
import { once } from "node:events"
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import type { CliRenderer } from "@opentui/core"
import { type Environment, TenonError } from "@tenon/sdk"
import { lendTerminal } from "../terminal/screen.ts"
import { cleanText } from "../text.ts"

/** The draft after the user's own editor has had it. */
export async function editOutside(renderer: CliRenderer, env: Environment, draft: string): Promise<string> {
  const editor = env.VISUAL || env.EDITOR
  if (!editor) throw new TenonError("config", "Set VISUAL or EDITOR to write the prompt in your own editor.")
  const folder = mkdtempSync(join(tmpdir(), "tenon-prompt-"))
  const file = join(folder, "prompt.md")
  try {
    writeFileSync(file, draft)
    // Through a shell, because the variable may hold arguments, as in `code --wait`.
    const [status] = await lendTerminal(renderer, () =>
      once(spawn("/bin/sh", ["-c", `${editor} "$1"`, "sh", file], { env, stdio: "inherit" }), "exit"),
    )
    if (status !== 0) throw new TenonError("invalid", `${editor} failed, so the draft is unchanged.`)
    return cleanText(readFileSync(file, "utf8"))
      .replace(/^\uFEFF/, "")
      .replace(/\n$/, "")
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}
