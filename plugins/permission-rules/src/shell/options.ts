// Splits a program's arguments into options and operands, as getopt does.
import { literal, type Word } from "./words.ts"

export interface OptionSpec {
  /** The known letters. One that takes a value is followed by a colon. */
  readonly short?: string
  /** The known long names, with spaces between. One that needs a value ends in `=`. */
  readonly long?: string
}

export interface Arguments {
  readonly options: readonly { readonly name: string; readonly value?: Word }[]
  readonly operands: readonly Word[]
  /** Every option is a known one. */
  readonly known: boolean
  has(...names: string[]): boolean
  values(...names: string[]): Word[]
}

/** With `leading`, the options end at the first operand, as for a program that runs another. */
export function parseOptions(args: readonly Word[], { short = "", long = "" }: OptionSpec, leading = false): Arguments {
  const names = long.split(" ")
  const options: { name: string; value?: Word }[] = []
  let operands: Word[] = []
  let known = true
  for (let at = 0; at < args.length; at++) {
    const word = args[at]
    if (!word) break
    const { text, kind } = word
    if (text === "--" || (leading && !/^-./.test(text))) {
      operands = operands.concat(args.slice(text === "--" ? at + 1 : at))
      break
    }
    if (!/^-./s.test(text)) {
      operands.push(word)
      continue
    }
    if (kind === "unknown") known = false
    if (text.startsWith("--")) {
      const [name = "", ...value] = text.slice(2).split("=")
      const needsValue = names.includes(`${name}=`)
      if (!needsValue && !names.includes(name)) known = false
      options.push({ name, value: value.length > 0 ? literal(value.join("=")) : needsValue ? args[++at] : undefined })
      continue
    }
    for (let index = 1; index < text.length; index++) {
      const name = text.charAt(index)
      if (name === ":" || !short.includes(name)) known = false
      if (short.includes(`${name}:`)) {
        options.push({ name, value: index + 1 < text.length ? literal(text.slice(index + 1)) : args[++at] })
        break
      }
      options.push({ name })
    }
  }
  // An unquoted value may split into further arguments.
  if (options.some(({ value }) => value?.kind === "unknown")) known = false
  return {
    options,
    operands,
    known,
    has: (...wanted) => options.some(({ name }) => wanted.includes(name)),
    values: (...wanted) => options.flatMap(({ name, value }) => (value && wanted.includes(name) ? [value] : [])),
  }
}

export const programOf = (words: readonly Word[]): string => words[0]?.text.split("/").at(-1) ?? ""

export const oneOf = (names: string): ReadonlySet<string> => new Set(names.trim().split(/\s+/))
