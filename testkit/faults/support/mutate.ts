// Damage of the kinds that disks, editors and people do to a file.
import type { Random } from "./random.ts"

const PIECES = [..."\"'\\[]{}:,#&*!|>-\t\r\n \0\ufeff\u2028é😀", "\n---\n", "/*", "//", "null", "\\ud83d", "- ", "k: "]

/** `longest` bounds a run of one piece, which is what finds a slow pattern or a deep recursion. */
export function mutateBytes(original: Buffer, random: Random, longest: number): Buffer {
  let bytes = original
  for (let edits = 1 + random.below(3); edits > 0; edits--) {
    const at = random.below(bytes.length + 1)
    const [head, tail] = [bytes.subarray(0, at), bytes.subarray(at)]
    const span = 1 + random.below(random.pick([2, 20, 400]))
    const piece = random.pick(PIECES) + (random.chance(30) ? random.pick(PIECES) : "")
    const parts = random.pick<() => Buffer[]>([
      () => [head],
      () => [head, tail.subarray(span)],
      () => [head, tail.subarray(0, span), tail],
      () => [head, Buffer.of(random.below(256)), tail.subarray(1)],
      () => [head, Buffer.alloc(span), tail.subarray(span)],
      () => [head, Buffer.from(piece), tail],
      () => [head, Buffer.from(piece), tail],
      () => [head, Buffer.from(piece.repeat(random.below(random.pick([8, 300, longest])))), tail],
    ])
    bytes = Buffer.concat(parts())
  }
  return bytes
}

const ODD: readonly unknown[] = [
  null,
  true,
  0,
  -1,
  0.5,
  1e308,
  2 ** 53,
  "",
  " ",
  "__proto__",
  "constructor",
  [],
  {},
  [[]],
]

function nodesOf(value: unknown): unknown[] {
  return typeof value === "object" && value !== null ? [value, ...Object.values(value).flatMap(nodesOf)] : [value]
}

/** Valid JSON of the wrong shape: one value is dropped, renamed, or replaced with an odd one or with another of its own. */
export function mutateJson(value: unknown, random: Random): string {
  const nodes = nodesOf(value)
  let left = 1 + random.below(nodes.length - 1)
  // One of the same type more often passes the schema, and so reaches the code behind it.
  const pool = [...ODD, ...(random.chance(50) ? nodes : []), undefined]
  const alike = pool.filter((node) => typeof node === typeof nodes[left])
  const choices = random.chance(60) ? alike : pool
  const replacement = choices[random.below(choices.length)]
  const rename = random.chance(15)
  return JSON.stringify(value, (_key, node: unknown) => {
    if (left-- !== 0) return node
    if (!rename || typeof node !== "object" || node === null) return structuredClone(replacement)
    const name = random.pick(["__proto__", "constructor", "toString", ""])
    return Object.fromEntries(Object.entries(node).map(([key, child], at) => [at === 0 ? name : key, child]))
  })
}

/** A file's text for a report, with long runs shortened. */
export const sample = (bytes: Buffer): string =>
  JSON.stringify(bytes.toString().replace(/(.{1,10}?)\1{12,}/gs, (run, piece) => `<${piece} for ${run.length}>`))

const MOST_CPU_SECONDS = 5

/** Counts this process's own time, so that a busy machine does not fail it. */
export async function withoutDelay<T>(bytes: Buffer, read: () => Promise<T>): Promise<T> {
  const before = process.cpuUsage()
  const result = await read()
  const seconds = process.cpuUsage(before).user / 1e6
  if (seconds > MOST_CPU_SECONDS) throw new Error(`It took ${seconds.toFixed(1)} s to read ${sample(bytes)}`)
  return result
}
