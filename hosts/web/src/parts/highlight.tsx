import hljs from "highlight.js/lib/core"
import bash from "highlight.js/lib/languages/bash"
import cpp from "highlight.js/lib/languages/cpp"
import diff from "highlight.js/lib/languages/diff"
import go from "highlight.js/lib/languages/go"
import java from "highlight.js/lib/languages/java"
import json from "highlight.js/lib/languages/json"
import python from "highlight.js/lib/languages/python"
import rust from "highlight.js/lib/languages/rust"
import sql from "highlight.js/lib/languages/sql"
import typescript from "highlight.js/lib/languages/typescript"
import xml from "highlight.js/lib/languages/xml"
import yaml from "highlight.js/lib/languages/yaml"
import type { JSX } from "solid-js"

const LONGEST = 20_000
const LANGUAGES = { bash, cpp, diff, go, java, json, python, rust, sql, typescript, xml, yaml }

for (const [name, grammar] of Object.entries(LANGUAGES)) hljs.registerLanguage(name, grammar)
hljs.registerAliases(["js", "jsx", "javascript"], { languageName: "typescript" })
hljs.registerAliases("c", { languageName: "cpp" })

/** Only text and class names are taken from the highlighter's markup, which is parsed apart from the page. */
const rebuild = (node: Node): JSX.Element =>
  node instanceof Element ? <span class={node.className}>{[...node.childNodes].map(rebuild)}</span> : node.textContent

export function highlight(code: string, language: string): JSX.Element {
  if (code.length > LONGEST || !hljs.getLanguage(language)) return code
  const { value } = hljs.highlight(code, { language, ignoreIllegals: true })
  return rebuild(new DOMParser().parseFromString(`<body>${value}`, "text/html").body)
}
