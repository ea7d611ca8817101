// A full or read-only disk under the built command. Each case runs in a mount namespace of its own, so it needs no
// rights and leaves no mount behind.
import { execFile, spawnSync } from "node:child_process"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { promisify } from "node:util"
import { z } from "@tenon/sdk"
import { type Count, check, type Harness } from "./support/harness.ts"

const UNSHARE = ["--user", "--map-root-user", "--mount"]
const Report = z.object({
  tally: z.record(z.string(), z.number()),
  failures: z.array(z.object({ message: z.string() })),
})

function unavailable(): string | undefined {
  const { status } = spawnSync("unshare", [...UNSHARE, "mount", "-t", "tmpfs", "tmpfs", tmpdir()])
  return status === 0 ? undefined : "unshare cannot mount a tmpfs in a private namespace here."
}

async function runCase(seed: number, count: Count): Promise<void> {
  const script = join(import.meta.dirname, "support/disk-case.ts")
  const { stdout } = await promisify(execFile)("unshare", [
    ...UNSHARE,
    process.execPath,
    "--no-install",
    script,
    `${seed}`,
  ])
  const { tally, failures } = Report.parse(JSON.parse(stdout))
  check(failures.length === 0, failures[0]?.message ?? "")
  for (const [name, amount] of Object.entries(tally)) count(name, amount)
}

export default { unit: "sessions", fullCount: 60, unavailable, runCase } satisfies Harness
