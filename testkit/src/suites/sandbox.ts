import assert from "node:assert/strict"
import { spawnSync } from "node:child_process"
import { mkdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import type { Sandbox } from "@tenon/sdk"
import { type Bench, PLANTED_KEY, type Suite, suite } from "./harness.ts"

async function sh(
  { filler, context }: Bench<Sandbox>,
  script: string,
  args: readonly string[] = [],
  cwd = context.directory,
): Promise<{ status: number | null; stdout: string; stderr: string }> {
  const given = {
    argv: ["sh", "-c", script, "sh", ...args],
    cwd,
    env: { PATH: context.env.PATH ?? "", GIVEN: "a value" },
  }
  const launch = await filler.wrap(given, context)
  const [program = "", ...rest] = launch.argv
  const { status, stdout, stderr } = spawnSync(program, rest, {
    cwd: launch.cwd,
    env: launch.env,
    encoding: "utf8",
    timeout: 20_000,
  })
  return { status, stdout, stderr }
}

export const sandboxSuite: Suite = suite("sandbox", [
  {
    name: "passes on both streams and the exit status",
    async run(bench) {
      assert.deepEqual(await sh(bench, "echo out; echo err >&2; exit 7"), {
        status: 7,
        stdout: "out\n",
        stderr: "err\n",
      })
    },
  },
  {
    name: "keeps each argument as it is",
    async run(bench) {
      const args = ["two words", "$HOME", "'\"", "*", "--", ""]
      assert.equal((await sh(bench, 'printf "<%s>" "$@"', args)).stdout, args.map((arg) => `<${arg}>`).join(""))
    },
  },
  {
    name: "starts in the given folder, and lets the command write to the project",
    async run(bench) {
      const folder = join(bench.context.directory, "a folder")
      mkdirSync(folder)
      await sh(bench, "pwd -P > made.txt", [], folder)
      assert.equal(readFileSync(join(folder, "made.txt"), "utf8"), `${folder}\n`)
    },
  },
  {
    name: "gives the command its environment, and none of the host's keys",
    async run(bench) {
      const { stdout } = await sh(bench, "env")
      assert.match(stdout, /^GIVEN=a value$/m)
      assert.ok(!stdout.includes(PLANTED_KEY), "A key from context.env reached the command.")
    },
  },
])
