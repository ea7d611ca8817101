// What installed skills add to the time until the first request.
import { spawn } from "node:child_process"
import { once } from "node:events"
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { startMockProvider } from "@tenon/testkit"

const RUNS = 15
const count = Math.round(1000 * Number(process.argv[2] ?? 1))
const root = mkdtempSync(join(tmpdir(), "tenon-bench-"))
const provider = await startMockProvider(() => "Done.")
try {
  const cwd = join(root, "project")
  mkdirSync(cwd)
  for (let index = 0; index < count; index++) {
    const folder = join(root, "many/.agents/skills", `job-${index}`)
    mkdirSync(folder, { recursive: true })
    const head = `name: job-${index}\ndescription: Does job ${index}. ${"Use it when that job comes up. ".repeat(5)}`
    writeFileSync(join(folder, "SKILL.md"), `---\n${head}\n---\n${"A line of instructions.\n".repeat(300)}`)
  }
  const results = { none: [], many: [] }
  for (let run = 0; run < RUNS; run++) {
    for (const [home, own] of Object.entries(results)) {
      const env = { ...provider.env, PATH: process.env.PATH, HOME: join(root, home) }
      const args = ["run", "Hello.", "--model", "anthropic/claude-sonnet-4-5"]
      const start = performance.now()
      const child = spawn(join(import.meta.dirname, "../../bin/tenon"), args, { cwd, env, stdio: "ignore" })
      const [status] = await once(child, "exit")
      if (status !== 0) throw new Error(`tenon run exited with status ${status}.`)
      const { at, bytes } = provider.requests.at(-1)
      own.push({ ms: at - start, bytes })
    }
  }
  for (const [home, own] of Object.entries(results)) {
    own.sort((a, b) => a.ms - b.ms)
    const times = `best ${own[0].ms.toFixed(0)} ms, median ${own[RUNS >> 1].ms.toFixed(0)} ms`
    console.log(`first request with ${home === "none" ? 0 : count} skills: ${times}, ${own[0].bytes} bytes`)
  }
} finally {
  await provider.close()
  rmSync(root, { recursive: true, force: true })
}
