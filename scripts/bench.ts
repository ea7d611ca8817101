// npm run bench -- [NAME...] [SIZE]: runs the benchmarks in testkit/bench, at their usual size times SIZE.
import { spawnSync } from "node:child_process"
import { readdirSync } from "node:fs"
import { join } from "node:path"

const folder = join(import.meta.dirname, "../testkit/bench")
const all = readdirSync(folder)
  .flatMap((file) => /^(.*)\.ts$/.exec(file)?.[1] ?? [])
  .sort()
const args = process.argv.slice(2)
const size = args.find((arg) => Number(arg) > 0) ?? "1"
const chosen = args.filter((arg) => arg !== size)
const unknown = chosen.find((name) => !all.includes(name))
if (unknown !== undefined) {
  console.error(`No benchmark "${unknown}". Choose from: ${all.join(", ")}.`)
  process.exit(2)
}

for (const name of chosen.length > 0 ? chosen : all) {
  console.log(`\n${name}, size ${size}`)
  const { status } = spawnSync(process.execPath, [join(folder, `${name}.ts`), size], { stdio: "inherit" })
  if (status !== 0) process.exitCode = 1
}
