// Where a command may be running, and which files its words name there.
import { readdirSync, type Stats, statSync } from "node:fs"
import { isAbsolute, resolve } from "node:path"
import { realPath } from "@tenon/sdk"
import { bare, literal, unprotect, type Word } from "./words.ts"

/** Every working directory that is possible at some point of a script. `undefined` if they cannot be known. */
export type Places = readonly string[] | undefined

const MOST_PLACES = 16
const MOST_ENTRIES = 20_000

export function either(one: Places, other: Places): Places {
  if (one === other) return one
  const all = one && other && [...new Set([...one, ...other])]
  return all && all.length <= MOST_PLACES ? all : undefined
}

export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false })
  } catch {
    return undefined
  }
}

export const withHome = ({ text, pattern }: Word, home: string): string =>
  /^~(\/|$)/.test(pattern) ? home + text.slice(1) : text

/** Not normalised, since `link/..` is the parent of the link's target. */
export const under = (place: string, path: string): string => (isAbsolute(path) ? path : `${place}/${path}`)

/** After `cd`, which takes `..` by the text of the path, and by the links if that leads nowhere. */
export function enter(places: Places, target: string): Places {
  const from = isAbsolute(target) ? ["/"] : places
  const reached = from?.flatMap((place) => {
    const byText = resolve(place, target)
    const fallsBack = target.includes("..") && !statOf(byText)?.isDirectory() && statOf(under(place, target))
    return fallsBack ? [byText, realPath(under(place, target))] : [byText]
  })
  return either(reached, [])
}

/** A bracket expression counts as any character, so this may match more than bash does, and never less. */
function nameMatcher(pattern: string): (name: string) => boolean {
  const simple = pattern.replace(/\\.|\[[!^]?[\w.-]+\]|\[.*\]/gs, (piece) =>
    piece[0] === "\\" ? piece : /^\[[!^]?[\w.-]+\]$/.test(piece) ? "?" : "*",
  )
  const tokens: readonly string[] = simple.match(/\\.|./gsu) ?? []
  return (name) => {
    // Without a UTF-8 locale, `?` is one byte of a character.
    if (/[^ -~]/.test(name) && tokens.includes("?")) return true
    const chars = [...name]
    let [at, token, star, mark] = [0, 0, -1, 0]
    while (at < chars.length) {
      const wanted = tokens[token]
      if (wanted === "*") [star, mark] = [token++, at]
      else if (wanted !== undefined && (wanted === "?" || unprotect(wanted) === chars[at]))
        [at, token] = [at + 1, token + 1]
      else if (star < 0) return false
      else [token, at] = [star + 1, ++mark]
    }
    return tokens.slice(token).every((rest) => rest === "*")
  }
}

export const globMatches = (pattern: string, name: string): boolean => nameMatcher(pattern)(name)

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder)
  } catch {
    return []
  }
}

/** The words that a glob becomes. Past the limit it stays unknown. */
export function expandGlob(word: Word, place: string, home: string): Word[] {
  if (word.kind !== "glob") return [word]
  let found = [""]
  let seen = 0
  for (const [index, segment] of word.pattern.split("/").entries()) {
    const joined = (head: string, name: string): string => (index === 0 ? name : `${head}/${name}`)
    if (!/[*?[]/.test(bare(segment))) {
      found = found.map((head) => joined(head, index === 0 && segment === "~" ? home : unprotect(segment)))
      continue
    }
    const matches = nameMatcher(segment)
    const withDots = /^\\?\./.test(segment)
    const next: string[] = []
    for (const head of found) {
      // Before version 5.2, `.*` also gives the parent.
      const names = [...namesIn(under(place, joined(head, "."))), ".."]
      seen += names.length
      if (seen > MOST_ENTRIES) return [{ ...word, kind: "unknown" }]
      for (const name of names) if ((withDots || name[0] !== ".") && matches(name)) next.push(joined(head, name))
    }
    found = next
  }
  const existing = found.filter((path) => statOf(under(place, path)) || !word.text.includes("/"))
  return existing.length > 0 ? existing.sort().map(literal) : [{ ...word, kind: "literal" }]
}
