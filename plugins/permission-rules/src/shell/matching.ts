// How rules meet commands. An allow must fit the text. A deny or an ask also catches the other ways to write it.
import { piecesOf, wildcard } from "../patterns.ts"
import type { Match } from "../rulebook.ts"
import { gitSubcommand } from "./git.ts"
import { programOf } from "./options.ts"
import { globMatches } from "./places.ts"
import type { Invocation } from "./script.ts"
import { decodeEscapes, spell, type Word } from "./words.ts"
import { assignedName } from "./wrappers.ts"

const isOption = (text: string): boolean => /^-./.test(text)
const lastSegment = (text: string): string => text.slice(text.lastIndexOf("/") + 1)

const tokensOf = (pattern: string): string[] => pattern.split(/[\s'";&|()]+/).filter(Boolean)

/** A pattern for a wrapper, such as `sudo apt *`, covers what it runs only if it names that too. */
export function allows(pattern: string, matches: (text: string) => boolean, command: Invocation): boolean {
  const fits = ({ words, written }: Invocation): boolean =>
    matches(spell(words)) || (written !== undefined && matches(written))
  if (fits(command)) return true
  if (!command.outer.some(fits)) return false
  const [first] = command.words
  const variable = assignedName(first)
  const names = (token: string): boolean => (variable ? token.startsWith(`${variable}=`) : token === first?.text)
  return piecesOf(pattern).length === 1 || tokensOf(pattern).some(names)
}

/** `-rf` is also found in `-fr` and in `-r -f`, and `--force` in `--forc`. */
function hasOption(option: string, texts: readonly string[]): boolean {
  const matches = wildcard(option)
  const abbreviates = (text: string): boolean => /^--.{2}/.test(text) && option.startsWith(text.split("=")[0] ?? text)
  if (texts.some((text) => matches(text) || abbreviates(text))) return true
  const letters = /^-([a-zA-Z]{1,4})\*?$/.exec(option)?.[1]
  const clusters = texts.filter((text) => /^-[a-zA-Z]+$/.test(text)).join("")
  return letters !== undefined && [...letters].every((letter) => clusters.includes(letter))
}

/** Whether the operands appear in order, passing over options and what may be their values. */
function hasOperands(tokens: readonly string[], args: readonly Word[], isOpen: boolean, guessing: boolean): boolean {
  const matchers = tokens.map(wildcard)
  let states = new Set([0])
  for (const [at, { text, kind, pattern }] of args.entries()) {
    const previous = args[at - 1]?.text ?? ""
    const isSkippable = /^[-+]./.test(text) || (isOption(previous) && !previous.includes("="))
    const next = new Set<number>()
    for (const state of states) {
      const token = tokens[state]
      if (guessing && kind === "unknown") return true
      if (isSkippable || token === "*" || (token === undefined && isOpen)) next.add(state)
      const wanted = token === "*" ? state + 1 : state
      const mayFit = guessing && kind === "glob" && globMatches(pattern, tokens[wanted] ?? "")
      if (matchers[wanted]?.(text) || mayFit) next.add(wanted + 1)
    }
    states = next
  }
  return states.has(tokens.length)
}

export function restricts(pattern: string, matches: (text: string) => boolean, { words, written }: Invocation): Match {
  const program = programOf(words)
  const args = program === "git" ? gitSubcommand(words.slice(1)) : words.slice(1)
  const forms = [spell(words), written, [program, ...args.map(({ text }) => text)].join(" ")]
  if (forms.some((form) => form !== undefined && matches(form))) return true

  const [name = "", ...rest] = tokensOf(pattern)
  if (name === "*" || !wildcard(lastSegment(name).toLowerCase())(program.toLowerCase())) {
    return name === "*" && args.some(({ kind }) => kind === "unknown") && "maybe"
  }
  const isOpen = pattern.trimEnd().endsWith("*")
  const options = rest.filter(isOption)
  const operands = rest.filter((token) => !isOption(token))
  while (operands.at(-1) === "*") operands.pop()
  // Without a wildcard, further options after the subcommand make it another command.
  if (!pattern.includes("*") && options.length === 0 && isOption(args.at(-1)?.text ?? "")) return false
  const texts = words.slice(1).map(({ text }) => text)
  const hasOptions = options.every((option) => hasOption(option, texts))
  if (hasOptions && hasOperands(operands, args, isOpen, false)) return true
  const mayHaveOptions = hasOptions || args.some(({ kind }) => kind === "unknown")
  return mayHaveOptions && hasOperands(operands, args, isOpen, true) && "maybe"
}

/** Everything in a text that could be a word, however it is quoted or nested. */
export function visibleWords(text: string): string[] {
  const joined = text.replaceAll("\\\n", "")
  const unquoted = [joined, decodeEscapes(joined)].flatMap((one) => [
    one.replace(/\$?['"]|\\/g, ""),
    one.replace(/['"\\]/g, " "),
  ])
  const stripped = unquoted.flatMap((one) => [
    one,
    one.replace(/\$\{\w*\}|\$\(\)|``|\$[@*]/g, ""),
    one.replace(/:[-=+]|\$IFS|(?<=\s)-S/g, " "),
  ])
  return [...new Set([...new Set(stripped)].flatMap((one) => one.split(/[\s;&|()<>`${},=!]+/)))].filter(Boolean)
}

/** Whether all the words of a pattern are among these. */
export function isVisible(pattern: string, words: readonly string[]): boolean {
  const tokens = pattern.split(/[\s'";&|()=]+/).filter((token) => /[^*]/.test(token))
  const isThere = (token: string, at: number): boolean => {
    if (isOption(token)) return hasOption(token, words)
    const matches = wildcard(at === 0 ? lastSegment(token) : token)
    return words.some((word) => matches(at === 0 ? lastSegment(word) : word))
  }
  return tokens.length > 0 && tokens.every(isThere)
}
