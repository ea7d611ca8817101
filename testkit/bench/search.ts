// Search over 10,000 entries. Targets: a query under 5 ms, and a process's first search under 1 s with a warm cache.
import { execFileSync } from "node:child_process"
import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import bm25 from "@tenon/plugin-search-bm25"

const size = Math.round(10_000 * Number(process.argv[2] ?? 1))
let seed = 1
const random = () => {
  seed = (seed * 48_271) % 2_147_483_647
  return seed / 2_147_483_647
}
const syllable = () => "bcdfglmnprstv"[Math.floor(random() * 13)] + "aeiou"[Math.floor(random() * 5)]
const vocabulary = Array.from({ length: 20_000 }, () => Array.from({ length: 2 + random() * 3 }, syllable).join(""))
// Words follow Zipf's law, as in real text, so the common ones match most entries.
const words = (count) => Array.from({ length: count }, () => vocabulary[Math.floor(vocabulary.length ** random()) - 1])
const entries = Array.from({ length: size }, (_, index) => ({
  id: `skill:${index}`,
  name: words(3).join("-"),
  description: words(30).join(" "),
}))

const home = mkdtempSync(join(tmpdir(), "tenon-bench-"))
const timed = (work) => {
  const start = performance.now()
  work()
  return performance.now() - start
}
try {
  writeFileSync(join(home, "catalog.jsonl"), entries.map((entry) => JSON.stringify(entry)).join("\n"))
  const args = ["search", words(6).join(" "), "--catalog", "catalog.jsonl"]
  const options = { cwd: home, env: { PATH: process.env.PATH, HOME: home, TENON_HOME: home } }
  const wholeCommand = () => timed(() => execFileSync(join(import.meta.dirname, "../../bin/tenon"), args, options))
  console.log(`search, ${size} entries`)
  console.log(`  tenon search, cold cache: ${wholeCommand().toFixed(0)} ms`)
  console.log(`  tenon search, warm cache: ${wholeCommand().toFixed(0)} ms (target: under 1000)`)
  const searcher = await bm25.slots.capabilityIndex.build(entries, { home, report() {} })
  const queries = Array.from({ length: 500 }, () => words(8).join(" "))
  const times = queries.map((query) => timed(() => searcher.search(query, 10))).sort((a, b) => a - b)
  console.log(
    `  a query of 8 words: median ${times[250].toFixed(2)} ms, p95 ${times[475].toFixed(2)} ms (target: under 5)`,
  )
} finally {
  rmSync(home, { recursive: true, force: true })
}
