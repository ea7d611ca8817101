// Answers queries from the packed scores. The engine's own search cannot weigh a query's terms, and sorts every match.
import { type CapabilityEntry, type Context, exactMatcher, type Searcher } from "@tenon/sdk"
import { cached, hashOf } from "./cache.ts"
import { English, learnEnglish } from "./english.ts"
import { buildPostings, Postings, unpack } from "./postings.ts"
import { loadStemmer } from "./wink.ts"
import { isAscii, wordsOf } from "./words.ts"

/** What a word is worth against an ordinary one. */
const WEIGHTS = { weak: 0.4, related: 0.6 }
/** BM25's k3: how soon repeating a word in the query stops adding to its weight. */
const SATURATION = 2
const SHARED_START = 4
const MOST_RELATED = 24

/** Whether two stems are forms of one word that the stemmer kept apart, such as `config` and `configur`. */
function areRelated(one: string, other: string): boolean {
  const shorter = Math.min(one.length, other.length)
  let shared = 0
  while (shared < shorter && one[shared] === other[shared]) shared++
  // Other languages are not stemmed, so their endings may differ by more.
  const ending = !isAscii(one) ? 2 : shared > SHARED_START ? 1 : 0
  return shared >= shorter - ending && !/\d/.test(one.slice(shared - 1))
}

class Ranker {
  readonly #terms: readonly string[]
  readonly #starts: Uint32Array
  readonly #entries: Uint32Array
  readonly #scores: Float32Array
  readonly #size: number

  constructor({ terms, starts, entries, scores }: Postings, size: number) {
    this.#terms = terms.split(" ")
    this.#starts = new Uint32Array(unpack(starts))
    this.#entries = new Uint32Array(unpack(entries))
    this.#scores = new Float32Array(unpack(scores))
    this.#size = size
  }

  /** The place of the first term that does not sort before this one. */
  #seek(term: string): number {
    let [low, high] = [0, this.#terms.length]
    while (low < high) {
      const middle = (low + high) >> 1
      if ((this.#terms[middle] ?? "") < term) low = middle + 1
      else high = middle
    }
    return low
  }

  #rarity(term: number): number {
    const count = (this.#starts[term + 1] ?? 0) - (this.#starts[term] ?? 0)
    return Math.log(1 + (this.#size - count + 0.5) / (count + 0.5))
  }

  /** The indexed terms that stand for this one, each with its weight. */
  #forms(term: string): [number, number][] {
    const place = this.#seek(term)
    const own = this.#terms[place] === term ? place : undefined
    const forms: [number, number][] = own === undefined ? [] : [[own, 1]]
    if (term.length < SHARED_START) return forms
    const start = term.slice(0, SHARED_START)
    for (let at = this.#seek(start); this.#terms[at]?.startsWith(start) && forms.length < MOST_RELATED; at++) {
      if (at === own || !areRelated(term, this.#terms[at] ?? "")) continue
      // A rare form must not outweigh the word that was asked for.
      const cap = own === undefined ? 1 : Math.min(1, this.#rarity(own) / this.#rarity(at))
      forms.push([at, WEIGHTS.related * cap])
    }
    return forms
  }

  /** Each entry's score. Of the forms of one query term, only an entry's best counts. */
  score(weights: ReadonlyMap<string, number>): Float64Array {
    const totals = new Float64Array(this.#size)
    const best = new Float64Array(this.#size)
    for (const [term, weight] of weights) {
      best.fill(0)
      for (const [form, share] of this.#forms(term)) {
        const end = this.#starts[form + 1] ?? 0
        for (let at = this.#starts[form] ?? 0; at < end; at++) {
          const entry = this.#entries[at] ?? 0
          const score = weight * share * (this.#scores[at] ?? 0)
          const before = best[entry] ?? 0
          if (score <= before) continue
          totals[entry] = (totals[entry] ?? 0) + score - before
          best[entry] = score
        }
      }
    }
    return totals
  }
}

/** The places of the highest scores, best first. Of equal ones the earlier wins. */
function highest(scores: Float64Array, limit: number): number[] {
  const top: number[] = []
  let least = 0
  const trim = (): void => {
    top.sort((a, b) => (scores[b] ?? 0) - (scores[a] ?? 0) || a - b).splice(limit)
    least = scores[top.at(-1) ?? 0] ?? 0
  }
  for (let place = 0; place < scores.length; place++) {
    if ((scores[place] ?? 0) > least && top.push(place) >= 2 * limit) trim()
  }
  trim()
  return top
}

export function open(given: readonly CapabilityEntry[], context: Pick<Context, "home" | "report">): Searcher {
  if (given.length === 0) return { search: () => [] }
  // Sorted, so that neither ties nor the cache depend on the order of the sources.
  const entries = given.toSorted((a, b) => (a.id < b.id ? -1 : 1))
  const porter = loadStemmer()
  const stem = (word: string): string => (/^[a-z]+$/.test(word) ? porter(word) : word)
  const english = cached(context, "english", English, learnEnglish)
  const key = hashOf(JSON.stringify(entries.map(({ name, aliases, description }) => [name, aliases, description])))
  const postings = cached(context, key, Postings, () => buildPostings(entries, english, stem))
  const ranker = new Ranker(postings, entries.length)
  const [empty, weak] = [new Set(english.empty.split(" ")), new Set(english.weak.split(" "))]
  const exact = exactMatcher(entries)

  const weigh = (query: string): Map<string, number> => {
    const words = wordsOf(query)
    const telling = words.filter((word) => !empty.has(word))
    const counts = new Map<string, number>()
    for (const word of telling.length > 0 ? telling : words) {
      const term = stem(word)
      counts.set(term, (counts.get(term) ?? 0) + (weak.has(word) ? WEIGHTS.weak : 1))
    }
    for (const [term, count] of counts) counts.set(term, (count * (SATURATION + 1)) / (count + SATURATION))
    return counts
  }

  return {
    search(query, limit) {
      const scores = ranker.score(weigh(query))
      const named = exact(query).map(({ id }) => id)
      const ranked = highest(scores, limit).map((place) => ({
        id: entries[place]?.id ?? "",
        score: scores[place] ?? 0,
      }))
      const score = (ranked[0]?.score ?? 0) + 1
      return [...named.map((id) => ({ id, score })), ...ranked.filter(({ id }) => !named.includes(id))].slice(0, limit)
    },
  }
}
