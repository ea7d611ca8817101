import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import type { Flags } from "@tenon/loader"
import type { Environment, StackEntry } from "@tenon/sdk"
import { projectFiles } from "./project.ts"
import { demoModel } from "./script.ts"

export interface Demo {
  /** The scratch repository, whose test fails. */
  readonly directory: string
  /** It has a scratch home, and none of the user's keys. */
  readonly env: Environment
  /** To add to the host's stack. */
  readonly plugins: readonly StackEntry[]
  readonly flags: Flags
  /** What starts the script. */
  readonly prompt: string
  cleanUp(): void
}

/** `paceMs` is the model's pause before each answer. */
export function prepareDemo({ paceMs = 900 }: { readonly paceMs?: number } = {}): Demo {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "tenon-demo-")))
  const [directory, HOME, TMPDIR] = [join(root, "leap-years"), join(root, "home"), join(root, "tmp")]
  for (const folder of [HOME, TMPDIR]) mkdirSync(folder)
  for (const [path, content] of Object.entries(projectFiles)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true })
    writeFileSync(join(directory, path), content)
  }
  const { PATH, LANG, TERM } = process.env
  const env = { PATH, LANG, TERM, HOME, TMPDIR, TENON_HOME: join(HOME, ".tenon") }
  if (Bun.which("git")) Bun.spawnSync(["git", "init", "--quiet", "--template="], { cwd: directory, env })
  // Also with no Git, the project must end here, and not at a repository that holds the temporary folder.
  mkdirSync(join(directory, ".git"), { recursive: true })
  return {
    directory,
    env,
    plugins: [demoModel(paceMs)],
    flags: { model: "scripted/demo" },
    prompt: "The test fails. Please fix it.",
    cleanUp: () => rmSync(root, { recursive: true, force: true }),
  }
}
