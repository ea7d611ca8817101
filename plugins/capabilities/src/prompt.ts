// Tells the model what can be found: names with descriptions while they fit, else names, else counts.
import type { CapabilityEntry } from "@tenon/sdk"
import { brief, kindOf, withoutKind } from "./entries.ts"

/** Bytes as sent in JSON. It leaves part of a kilobyte for the line that names the MCP servers. */
const BUDGET = 850
const DESCRIPTION_LENGTHS = [400, 160, 80]
/** No line is shorter, so a catalogue with more entries than fit is never written out. */
const SHORTEST_LINE = 8
const INTRO = "When one of these fits the task, load it with capability_activate first:"

const fits = (text: string): boolean => Buffer.byteLength(JSON.stringify(text)) <= BUDGET

const byKind = (entries: readonly CapabilityEntry[]): [string, CapabilityEntry[]][] => [
  ...Map.groupBy(entries, ({ id }) => kindOf(id)),
]

const namesOf = (entries: readonly CapabilityEntry[]): string[] =>
  byKind(entries).map(([kind, own]) => `${kind}: ${own.map(({ id }) => withoutKind(id)).join(", ")}`)

export function describeCatalogue(entries: readonly CapabilityEntry[]): string | undefined {
  if (entries.length === 0) return undefined
  for (const length of entries.length * SHORTEST_LINE < BUDGET ? DESCRIPTION_LENGTHS : []) {
    const text = [INTRO, ...entries.map(({ id, description }) => `${id} - ${brief(description, length)}`)].join("\n")
    if (fits(text)) return text
  }
  const counts = byKind(entries).map(([kind, { length }]) => `${kind}: ${length}`)
  const naming = (count: number): string => {
    const closing =
      count === entries.length
        ? "capability_search says what each is for."
        : `${entries.length - count} more are not listed (in all, ${brief(counts.join(", "), 150)}). Use capability_search before work that a skill or tool may cover.`
    return count === 0 ? closing : [INTRO, ...namesOf(entries.slice(0, count)), closing].join("\n").toWellFormed()
  }
  if (entries.length < BUDGET && fits(naming(entries.length))) return naming(entries.length)
  let count = 0
  for (let step = 128; step >= 1; step /= 2)
    if (count + step < entries.length && fits(naming(count + step))) count += step
  return naming(count)
}
