// What bash makes of the text of words: quotes, escapes, braces and expansions. The grammar only finds where words
// are, and is loose about what is in them, so this reads them again and doubts whatever does not fit.

export interface Word {
  /** Without quotes. What is only known at run time stays as it was written. */
  readonly text: string
  /** `pipe` is a process substitution. */
  readonly kind: "literal" | "glob" | "unknown" | "pipe"
  /** As `text`, with a backslash before each special character that was quoted. */
  readonly pattern: string
}

export interface WordReader {
  readonly source: string
  /** Judges the `$(…)` or `<(…)` at this offset and gives its end, if the grammar found one there. */
  substitution(start: number): number | undefined
  script(text: string): void
  doubt(why: string): void
}

const MOST_ALTERNATIVES = 64
const PARAMETER = /\$(?:[A-Za-z_]\w*|[\d@*#?$!-])/y
// Other forms assign, or evaluate a variable's value as code.
const PLAIN_EXPANSION = /\$\{#?(?:\w+|[@*?])(?:(?::?[-+?]|##?|%%?|\/\/?|\^\^?|,,?)(?:[\w\s./*?:,=@+%#~-]|\$\w)*)?\}/y
const PLAIN_ARITHMETIC = /\$\(\([\d\s+*/%-]*\)\)/y
const PLAIN_SUBSTITUTION = /\$\([\w ./+%:=-]+\)/y
const ANSI_STRING = /\$'(?:[^'\\]|\\.)*'/sy
const BACKTICKS = /`(?:[^`\\]|\\.)*`/sy
const ANSI_ESCAPES: Readonly<Record<string, string>> = { n: "\n", t: "\t", r: "\r", "\\": "\\", "'": "'", '"': '"' }

const protect = (text: string): string => text.replace(/[\\*?[\]{},~.]/g, "\\$&")
export const unprotect = (pattern: string): string => pattern.replace(/\\(.)/gs, "$1")
/** The characters that still have their special meaning, in place. */
export const bare = (pattern: string): string => pattern.replace(/\\./gs, "__")

export const literal = (text: string): Word => ({ text, kind: "literal", pattern: protect(text) })
export const unknown = (text: string): Word => ({ text, kind: "unknown", pattern: protect(text) })

/** Words as rules see them: one space between, and quotes only where they matter. */
export const spell = (words: readonly Word[]): string =>
  words
    .map(({ text, kind }) =>
      kind !== "literal" || /^(\[|[^\s'"\\$`;&|<>()*?[#]+)$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`,
    )
    .join(" ")

export const decodeEscapes = (text: string): string =>
  text.replace(/\\(?:x([\da-f]{1,2})|u([\da-f]{1,4})|([0-7]{1,3})|(.))/gis, (whole, hex, wide, octal, other) => {
    if (other !== undefined) return ANSI_ESCAPES[other] ?? whole
    return String.fromCharCode(octal ? Number.parseInt(octal, 8) : Number.parseInt(hex ?? wide, 16))
  })

function expandBraces(pattern: string): string[] | undefined {
  const open = bare(pattern)
  const first = open.indexOf("{")
  if (first < 0 || !open.includes("}", first) || !/,|\.\./.test(open.slice(first))) return [pattern]
  if (pattern.length > 1000 || !/^[^{}]*(\{[^{},]*,[^{}]*\}[^{}]*)+$/.test(open)) return undefined
  let results = [""]
  for (const { 0: piece, index } of open.matchAll(/\{[^{}]*\}|[^{}]+/g)) {
    const cuts = piece[0] === "{" ? [...piece.matchAll(/[{,}]/g)].map((cut) => cut.index) : [-1, piece.length]
    const choices = cuts.slice(1).map((cut, at) => pattern.slice(index + (cuts[at] ?? 0) + 1, index + cut))
    results = results.flatMap((head) => choices.map((choice) => head + choice))
    if (results.length > MOST_ALTERNATIVES) return undefined
  }
  return results.includes("") ? undefined : results
}

function finish(pattern: string, isKnown: boolean): Word[] {
  const alternatives = isKnown ? expandBraces(pattern) : undefined
  if (!alternatives) return [unknown(unprotect(pattern))]
  return alternatives.map((one) => {
    const open = bare(one)
    const isGlob = /[*?]/.test(open) || (open.includes("[") && open.lastIndexOf("]") > open.indexOf("["))
    return { text: unprotect(one), pattern: one, kind: /^~[^/]/.test(open) ? "unknown" : isGlob ? "glob" : "literal" }
  })
}

function matchAt(pattern: RegExp, source: string, at: number): string | undefined {
  pattern.lastIndex = at
  return pattern.exec(source)?.[0]
}

/** The end of the expansion that starts here, if one does. */
function skipExpansion(reader: WordReader, at: number, quoted: boolean): number | undefined {
  const { source } = reader
  if (source[at] === "`") {
    const whole = matchAt(BACKTICKS, source, at)
    if (whole) reader.script(whole.slice(1, -1).replace(quoted ? /\\([$`\\"])/g : /\\([$`\\])/g, "$1"))
    else reader.doubt("a backtick is not closed")
    return at + (whole?.length ?? 1)
  }
  if (source[at] !== "$") return undefined
  const plain = [PARAMETER, PLAIN_EXPANSION, PLAIN_ARITHMETIC].map((form) => matchAt(form, source, at)).find(Boolean)
  if (plain) return at + plain.length
  const opening = source.slice(at + 1, at + 3)
  if (!/^([({[]|\\\n)/.test(opening)) return undefined
  const end = opening[0] === "(" && opening !== "((" ? reader.substitution(at) : undefined
  if (end !== undefined) return end
  // The grammar misses substitutions on the indented lines of a here-document.
  const missed = matchAt(PLAIN_SUBSTITUTION, source, at)
  if (missed) reader.script(missed.slice(2, -1))
  else reader.doubt("an expansion may run code")
  return at + (missed?.length ?? 2)
}

/** Judges the substitutions in the body of a here-document. */
export function readExpansions(reader: WordReader, start: number, end: number): void {
  let at = start
  while (at < end) at = reader.source[at] === "\\" ? at + 2 : (skipExpansion(reader, at, false) ?? at + 1)
  if (at > end) reader.doubt("a here-document is unusual")
}

export function readWords(reader: WordReader, start: number, end: number): Word[] {
  const { source } = reader
  const words: Word[] = []
  let pattern: string | undefined
  let isKnown = true
  let quoted = false
  let at = start
  const add = (piece: string, next: number): void => {
    pattern = (pattern ?? "") + piece
    at = next
  }
  const flush = (): void => {
    if (pattern !== undefined) words.push(...finish(pattern, isKnown))
    pattern = undefined
    isKnown = true
  }
  while (at < end) {
    const [char, next] = [source.charAt(at), source.charAt(at + 1)]
    const expansion = skipExpansion(reader, at, quoted)
    const ansi = char === "$" && !quoted ? matchAt(ANSI_STRING, source, at) : undefined
    if (expansion !== undefined) {
      isKnown = false
      add(protect(source.slice(at, expansion)), expansion)
    } else if (char === "\\") {
      if (next === "\n") at += 2
      else add(protect(quoted && !'$`"\\'.includes(next) ? char + next : next), at + 2)
    } else if (char === '"') {
      quoted = !quoted
      // An empty pair of quotes after a tilde keeps it from expanding.
      if (pattern === "~" || (pattern === undefined && next === '"' && source[at + 2] === "~")) isKnown = false
      add("", at + 1)
    } else if (quoted) add(protect(char), at + 1)
    else if (ansi) {
      if (/\\[^ntr\\'"]/.test(ansi)) isKnown = false
      add(protect(decodeEscapes(ansi.slice(2, -1))), at + ansi.length)
    } else if (char === "$" && next === '"') {
      isKnown = false
      at += 1
    } else if (char === "'") {
      const close = source.indexOf("'", at + 1)
      if (pattern === "~" || source.startsWith("''~", at)) isKnown = false
      add(protect(source.slice(at + 1, close < 0 ? end : close)), close < 0 ? end + 1 : close + 1)
    } else if (char === " " || char === "\t") {
      flush()
      at += 1
    } else if ("\n;&|<>()".includes(char) || (char === "#" && pattern === undefined)) {
      const close = "<>".includes(char) && next === "(" ? reader.substitution(at) : undefined
      const isAlone = pattern === undefined && close === end
      flush()
      if (close === undefined) reader.doubt("its words are unusual")
      else words.push({ ...unknown(source.slice(at, close)), kind: isAlone ? "pipe" : "unknown" })
      at = close ?? at + 1
    } else add(char, at + 1)
  }
  if (quoted || at > end) reader.doubt("a quote is not closed")
  flush()
  return words
}
