// Parses with tree-sitter-bash, and gives the tree as plain data.
import { readFileSync } from "node:fs"
import { createRequire } from "node:module"
import { Language, Parser, type TreeCursor } from "web-tree-sitter"
import { type Parse, type Syntax, TooComplex } from "./syntax.ts"

const MOST_NODES = 30_000
const MOST_DEPTH = 300
/** In hundreds of parser operations. A long broken pipeline takes memory by the square of this. */
const MOST_STEPS = 500
const PARSE_MS = 2000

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
    let steps = 0
    const progressCallback = (): boolean => ++steps > MOST_STEPS || performance.now() > deadline
    const tree = parser.parse(source, null, { progressCallback })
    if (!tree) {
      parser.reset()
      throw new TooComplex("it has too many parts")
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
