// Finds the lines that an edit which missed most likely meant.

const MOST_COMPARED = 30
const MOST_SHOWN = 40
const LONGEST_SHOWN = 400
const MOST_LINES = 200_000
const LEAST_LIKENESS = 0.3

function letterPairs(line: string): Set<number> {
  const text = line.trim().slice(0, LONGEST_SHOWN).toLowerCase()
  const pairs = new Set<number>()
  for (let at = 0; at < text.length; at++) pairs.add(text.charCodeAt(at) * 0x4000 + (text.charCodeAt(at + 1) || 0))
  return pairs
}

/** Dice's coefficient, from 0 to 1. */
function likeness(a: ReadonlySet<number>, b: ReadonlySet<number>): number {
  let shared = 0
  for (const pair of a) if (b.has(pair)) shared++
  return shared === 0 ? 0 : (2 * shared) / (a.size + b.size)
}

export function nearestMatch(text: string, old: string): string | undefined {
  const lines = text.split("\n", MOST_LINES)
  const wanted = old.trim().split("\n")
  const patterns = wanted.slice(0, MOST_COMPARED).map(letterPairs)
  // Each line votes for the starts that would put it beside a line like it.
  const scores = new Float32Array(lines.length)
  lines.forEach((line, index) => {
    const pairs = letterPairs(line)
    patterns.forEach((pattern, position) => {
      const start = index - position
      if (start >= 0) scores[start] = (scores[start] ?? 0) + likeness(pattern, pairs)
    })
  })
  const best = scores.reduce((a, b) => Math.max(a, b), 0)
  if (best === 0 || best < LEAST_LIKENESS * patterns.filter(({ size }) => size > 0).length) return undefined

  const start = scores.indexOf(best)
  const found = lines.slice(start, start + wanted.length)
  const bare = (some: readonly string[]): string => some.join("").replace(/\s/g, "")
  const shown = found.slice(0, MOST_SHOWN).map((line, index) => `${start + index + 1}\t${line.slice(0, LONGEST_SHOWN)}`)
  return `The nearest match${bare(found) === bare(wanted) ? " differs only in whitespace" : ""}:\n${shown.join("\n")}`
}
