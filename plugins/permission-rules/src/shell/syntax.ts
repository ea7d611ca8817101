// Parses with tree-sitter-bash, and gives the tree as plain data.
import { readFileSync } from "node:fs"
import { createRequire } from "node:module"
import { Language, Parser, type TreeCursor } from "web-tree-sitter"

const MOST_NODES = 30_000
const MOST_DEPTH = 300
const PARSE_MS = 2000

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

function copy(cursor: TreeCursor, budget: { nodes: number }, depth: number): Syntax {
  if (depth > MOST_DEPTH) throw new TooComplex("it is nested too deeply")
  if (--budget.nodes < 0) throw new TooComplex("it has too many parts")
  const children: Syntax[] = []
  const { nodeType: type, currentFieldName: field, nodeIsNamed: named, startIndex: start, endIndex: end } = cursor
  if (cursor.gotoFirstChild()) {
    do children.push(copy(cursor, budget, depth + 1))
    while (cursor.gotoNextSibling())
    cursor.gotoParent()
  }
  return { type, field, named, start, end, children }
}

async function load(): Promise<Parse> {
  const { resolve } = createRequire(import.meta.url)
  await Parser.init({ locateFile: () => resolve("web-tree-sitter/tree-sitter.wasm") })
  const language = await Language.load(readFileSync(resolve("tree-sitter-bash/tree-sitter-bash.wasm")))
  const parser = new Parser().setLanguage(language)
  return (source) => {
    const deadline = performance.now() + PARSE_MS
    const tree = parser.parse(source, null, { progressCallback: () => performance.now() > deadline })
    if (!tree) {
      parser.reset()
      throw new TooComplex("it takes too long to parse")
    }
    const cursor = tree.walk()
    try {
      return { root: copy(cursor, { nodes: MOST_NODES }, 0), broken: tree.rootNode.hasError }
    } finally {
      cursor.delete()
      tree.delete()
    }
  }
}

// The WebAssembly runtime is one for the process and cannot unload a grammar. It holds nothing of any agent.
let loaded: Promise<Parse> | undefined

export function loadParser(): Promise<Parse> {
  loaded ??= load()
  return loaded
}
