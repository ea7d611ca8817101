// A syntax tree as plain data, and the one form of command that needs no grammar.

export interface Syntax {
  readonly type: string
  readonly field: string | null
  readonly named: boolean
  readonly start: number
  readonly end: number
  readonly children: readonly Syntax[]
}

export type Parse = (source: string) => { readonly root: Syntax; readonly broken: boolean }

/** The command is past a limit of the analysis. */
export class TooComplex extends Error {}

export class NeedsGrammar extends Error {}

const ONE_COMMAND = /^[\w./-]+( ([\w ./=:@%+,*~^-]|'[^'\0]*'|"[^"$`\\\0]*")*)?$/

/** Takes one command with plain words. Many sessions run nothing else, and are spared the grammar's time and memory. */
export const parsePlain: Parse = (source) => {
  if (source.length > 2000 || !ONE_COMMAND.test(source)) throw new NeedsGrammar()
  const node = (type: string, ...children: Syntax[]): Syntax => ({
    type,
    field: null,
    named: true,
    start: 0,
    end: source.length,
    children,
  })
  return { root: node("program", node("command", node("word"))), broken: false }
}
