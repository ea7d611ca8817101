// Each word of a query matches the words that share enough of its runs of three letters.
import { type CapabilityEntry, exactMatcher, type Searcher } from "@tenon/sdk"

const NAME_WEIGHT = 2
const LEAST_SIMILARITY = 0.35
const LONGEST_TEXT = 5000

interface Word {
  readonly trigrams: number
  /** The entries that have it, each with the weight of its best field. */
  readonly entries: Map<string, number>
}

/** A Chinese or Japanese character counts as a word. */
function wordsOf(text: string): Set<string> {
  const plain = text
    .slice(0, LONGEST_TEXT)
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu, " $& ")
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
  return new Set(plain.toLowerCase().match(/[\p{L}\p{N}]{1,40}/gu))
}

const trigramsOf = (word: string): Set<string> =>
  new Set(Array.from({ length: word.length + 1 }, (_, index) => `  ${word} `.slice(index, index + 3)))

export function trigramSearcher(entries: readonly CapabilityEntry[]): Searcher {
  const words = new Map<string, Word>()
  const byTrigram = new Map<string, Word[]>()
  const enter = (text: string): Word => {
    const trigrams = trigramsOf(text)
    const word = { trigrams: trigrams.size, entries: new Map() }
    words.set(text, word)
    for (const trigram of trigrams) {
      if (!byTrigram.get(trigram)?.push(word)) byTrigram.set(trigram, [word])
    }
    return word
  }
  for (const { id, name, aliases = [], description } of entries) {
    for (const text of wordsOf([...aliases, description].join(" "))) (words.get(text) ?? enter(text)).entries.set(id, 1)
    for (const text of wordsOf(name)) (words.get(text) ?? enter(text)).entries.set(id, NAME_WEIGHT)
  }

  /** How well each entry's closest word matches this one. */
  const matches = (text: string): Map<string, number> => {
    const trigrams = trigramsOf(text)
    const shared = new Map<Word, number>()
    for (const trigram of trigrams) {
      for (const word of byTrigram.get(trigram) ?? []) shared.set(word, (shared.get(word) ?? 0) + 1)
    }
    const best = new Map<string, number>()
    for (const [word, count] of shared) {
      const similarity = (2 * count) / (trigrams.size + word.trigrams)
      if (similarity < LEAST_SIMILARITY) continue
      for (const [id, weight] of word.entries) best.set(id, Math.max(best.get(id) ?? 0, weight * similarity ** 3))
    }
    return best
  }

  const exact = exactMatcher(entries.toSorted((a, b) => (a.id < b.id ? -1 : 1)))
  return {
    search(query, limit) {
      const scores = new Map<string, number>()
      for (const text of wordsOf(query)) {
        const found = matches(text)
        const close = [...found.values()].filter((match) => match >= 0.5).length
        const rarity = Math.log(1 + (entries.length - close + 0.5) / (close + 0.5))
        for (const [id, match] of found) scores.set(id, (scores.get(id) ?? 0) + match * rarity)
      }
      const named = exact(query).map(({ id }) => id)
      const ranked = [...scores]
        .filter(([id]) => !named.includes(id))
        .map(([id, score]) => ({ id, score }))
        .sort((a, b) => b.score - a.score || (a.id < b.id ? -1 : 1))
      return [...named.map((id) => ({ id, score: (ranked[0]?.score ?? 0) + 1 })), ...ranked].slice(0, limit)
    },
  }
}
