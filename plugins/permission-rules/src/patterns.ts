// Patterns for commands and names, in which `*` matches any text.

export type Matcher = (text: string) => boolean

/** The pattern that matches only this text. */
export const exactly = (text: string): string => text.replace(/[\\*]/g, "\\$&")

/** The literal pieces between the wildcards. */
export function piecesOf(pattern: string): string[] {
  const pieces = [""]
  for (const [token] of pattern.matchAll(/\\[\\*]|[^\\*]+|[\\*]/g)) {
    if (token === "*") pieces.push("")
    else pieces[pieces.length - 1] += token.length === 2 && token[0] === "\\" ? token.slice(1) : token
  }
  return pieces
}

/** It never backtracks, so no pattern can stall it. */
export function wildcard(pattern: string): Matcher {
  const [first = "", ...middle] = piecesOf(pattern)
  const last = middle.pop()
  if (last === undefined) return (text) => text === first
  return (text) => {
    if (!text.startsWith(first)) return false
    let from = first.length
    for (const piece of middle) {
      const found = text.indexOf(piece, from)
      if (found < 0) return false
      from = found + piece.length
    }
    return text.length - last.length >= from && text.endsWith(last)
  }
}

/** As `wildcard`, and `git *` also matches a bare `git`. */
export function textMatcher(pattern: string): Matcher {
  const whole = wildcard(pattern)
  if (!pattern.endsWith(" *")) return whole
  const bare = wildcard(pattern.slice(0, -2))
  return (text) => whole(text) || bare(text)
}
