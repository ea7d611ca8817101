// Cuts text into words. wink's own tokenizer drops other scripts, and stalls on long unbroken strings.

const LONGEST_WORD = 48
const LONGEST_TEXT = 20_000
const SHORTEST_PIECE = 3
const UNSPACED =
  /([\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー]+)/u
const CASE_CHANGE = /(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u

export const isAscii = (text: string): boolean => !/[^ -~\s]/.test(text)

const withoutAccents = (text: string): string =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC")
    .replaceAll("ß", "ss")

/** Where no spaces part the words, pairs of characters stand in for them. A Han character is also a word by itself. */
function pairsOf(run: string): string[] {
  const characters = [...run]
  const singles = characters.filter((character) => characters.length === 1 || /\p{sc=Han}/u.test(character))
  return [...singles, ...characters.slice(1).map((character, index) => characters[index] + character)]
}

/** Lower-case words. An identifier such as `GitHub` gives its parts and itself. */
export function wordsOf(given: string): string[] {
  const text = given.slice(0, LONGEST_TEXT).replace(/['’](?:s|t|m|d|re|ve|ll)\b/g, "")
  const words: string[] = []
  for (const [index, stretch] of (isAscii(text) ? [text] : withoutAccents(text).split(UNSPACED)).entries()) {
    if (index % 2 === 1) {
      words.push(...pairsOf(stretch))
      continue
    }
    for (const run of stretch.match(/[\p{L}\p{N}\p{M}]+[+#]{0,2}/gu) ?? []) {
      const lower = run.toLowerCase()
      const parts = lower === run ? [] : run.split(CASE_CHANGE)
      if (parts.length > 1) words.push(...parts.map((part) => part.toLowerCase()))
      // `c++` and `c#` are words of their own; after a longer word the marks are punctuation.
      words.push(lower.replace(/(?<=\p{L}{2}|\d)[+#]+$/u, ""))
    }
  }
  return words.map((word) => word.slice(0, LONGEST_WORD).toWellFormed())
}

/** The fewest known words that spell a run-together one, such as `websearch`. None if there are no such words. */
export function piecesOf(word: string, isKnown: (piece: string) => boolean): readonly string[] {
  const best: (readonly string[] | undefined)[] = [[]]
  for (let end = SHORTEST_PIECE; end <= word.length; end++) {
    for (let start = end === word.length ? 1 : 0; start <= end - SHORTEST_PIECE; start++) {
      const [before, rival] = [best[start], best[end]]
      if (!before || (rival && rival.length <= before.length + 1)) continue
      if (isKnown(word.slice(start, end))) best[end] = [...before, word.slice(start, end)]
    }
  }
  return best[word.length] ?? []
}
