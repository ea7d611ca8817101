import { type MarkdownOptions, type MarkdownRenderable, TextRenderable } from "@opentui/core"
import { createRenderEffect, type JSX } from "solid-js"
import { highlight } from "../highlight.ts"
import { cleanText } from "../text.ts"
import { useUi } from "../ui.ts"
import { styled } from "./text.tsx"

/** A block that is still streaming is coloured again at every change, which only a short one can afford. */
const LONGEST_OPEN_BLOCK = 4000

/** Markdown decodes `&#27;` to the control itself. */
const NUMERIC_REFERENCE = /&#(?:x([\da-f]{1,6})|(\d{1,7}));/gi

function safeMarkdown(text: string): string {
  return cleanText(text).replace(NUMERIC_REFERENCE, (reference, hex?: string, decimal?: string) => {
    const character = String.fromCodePoint(Math.min(hex ? Number.parseInt(hex, 16) : Number(decimal), 0x10ffff))
    return cleanText(character) === character ? reference : ""
  })
}

export function Markdown(props: { text: string; streaming?: boolean }): JSX.Element {
  const { theme, renderer } = useUi()
  const renderBlock: MarkdownOptions["renderBlock"] = (block) => {
    if (block.kind !== "code") return undefined
    const code = block.text.replace(/\n$/, "")
    const language = block.closed || code.length < LONGEST_OPEN_BLOCK ? (block.lang ?? "") : ""
    return new TextRenderable(renderer, {
      content: styled(theme, highlight(code, language)),
      wrapMode: "char",
      marginLeft: 2,
      flexShrink: 0,
    })
  }
  const fill = (node: MarkdownRenderable): void => {
    // First, so that no code block ever reaches OpenTUI's own highlighter.
    node.renderBlock = renderBlock
    node.tableOptions = { widthMode: "content", cellPaddingX: 1, borderStyle: "rounded" }
    createRenderEffect(() => {
      node.syntaxStyle = theme.markdown()
      node.fg = theme.color("text")
    })
    createRenderEffect(() => {
      node.streaming = props.streaming ?? false
      node.content = safeMarkdown(props.text)
    })
  }
  return <markdown ref={fill} syntaxStyle={theme.markdown()} flexShrink={0} />
}
