// Scores every term of every entry with wink's BM25 engine, and packs the scores for quick loading and searching.
import { type CapabilityEntry, z } from "@tenon/sdk"
import type { English } from "./english.ts"
import { newEngine } from "./wink.ts"
import { piecesOf, wordsOf } from "./words.ts"

/** The postings of `terms[n]` run from `starts[n]` up to `starts[n + 1]`. The arrays are in base64. */
export const Postings = z.object({ terms: z.string(), starts: z.string(), entries: z.string(), scores: z.string() })
export type Postings = z.infer<typeof Postings>

const FIELD_WEIGHTS = { name: 2, aliases: 1, description: 1 }
/** Descriptions are short, and a longer one mostly covers more, so length counts against one less than usual. */
const PARAMETERS = { k1: 1.2, b: 0.6 }
/** The engine refuses fewer, so empty ones make up the number. */
const FEWEST_DOCUMENTS = 3

const pack = (array: Uint32Array | Float32Array): string => Buffer.from(array.buffer).toString("base64")
export const unpack = (text: string): ArrayBuffer => new Uint8Array(Buffer.from(text, "base64")).buffer

export function buildPostings(
  entries: readonly CapabilityEntry[],
  english: English,
  stem: (word: string) => string,
): Postings {
  const [lexicon, empty] = [new Set(english.lexicon.split(" ")), new Set(english.empty.split(" "))]
  const descriptions = entries.map(({ description }) => wordsOf(description))
  const used = new Set(descriptions.flat())
  const isPiece = (piece: string): boolean => used.has(piece) || (piece.length > 3 && lexicon.has(piece))
  const known = new Map<string, readonly string[]>()
  const termsOf = (word: string): readonly string[] => {
    let terms = known.get(word)
    if (!terms) {
      const pieces = /^[a-z]{6,}$/.test(word) && !lexicon.has(word) ? piecesOf(word, isPiece) : []
      terms = [word, ...pieces.filter((piece) => !empty.has(piece))].map(stem)
      known.set(word, terms)
    }
    return terms
  }

  const engine = newEngine<keyof typeof FIELD_WEIGHTS>()
  engine.defineConfig({ fldWeights: FIELD_WEIGHTS, bm25Params: PARAMETERS })
  for (let index = 0; index < Math.max(entries.length, FEWEST_DOCUMENTS); index++) {
    const name = wordsOf(entries[index]?.name ?? "").flatMap(termsOf)
    const aliases = [...new Set(entries[index]?.aliases?.flatMap(wordsOf).flatMap(termsOf))]
    const description = (descriptions[index] ?? []).filter((word) => !empty.has(word)).flatMap(termsOf)
    engine.addDoc({ name, aliases: aliases.filter((term) => !name.includes(term)), description }, index)
  }
  engine.consolidate(9)

  const numbered = Object.entries(engine.getTokens()).sort(([a], [b]) => (a < b ? -1 : 1))
  const lists = new Map<string, { entries: number[]; scores: number[] }>(
    numbered.map(([, number]) => [String(number), { entries: [], scores: [] }]),
  )
  for (const [index, { freq }] of Object.values(engine.getDocs()).entries()) {
    for (const [number, score] of Object.entries(freq)) {
      lists.get(number)?.entries.push(index)
      lists.get(number)?.scores.push(score)
    }
  }
  const all = [...lists.values()]
  const starts = new Uint32Array(all.length + 1)
  for (const [index, list] of all.entries()) starts[index + 1] = (starts[index] ?? 0) + list.entries.length
  return {
    terms: numbered.map(([term]) => term).join(" "),
    starts: pack(starts),
    entries: pack(Uint32Array.from(all.flatMap((list) => list.entries))),
    scores: pack(Float32Array.from(all.flatMap((list) => list.scores))),
  }
}
