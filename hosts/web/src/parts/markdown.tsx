// Markdown as DOM nodes. HTML in it stays text, and an image becomes a link.
import type { MarkedToken, Token, Tokens } from "marked"
import { type Accessor, createEffect, createMemo, createSignal, Index, type JSX, onCleanup, Show } from "solid-js"
import { Dynamic } from "solid-js/web"
import { highlight } from "./highlight.tsx"
import { blocksOf } from "./lex.ts"

const DEEPEST = 40
const LONGEST_PAUSE_MS = 500

/** With no extension, every token is one of marked's own. */
const isOwn = (token: Token): token is MarkedToken => typeof token.type === "string"

const decode = (text: string): string =>
  text.replace(
    /&#?\w{1,32};/g,
    (entity) => new DOMParser().parseFromString(`<body>${entity}`, "text/html").body.textContent,
  )

function link(href: string, label: JSX.Element): JSX.Element {
  const url = URL.canParse(href) ? new URL(href) : undefined
  if (!url || !["http:", "https:", "mailto:"].includes(url.protocol)) return <span title={href}>{label}</span>
  return (
    <a href={url.href} title={url.href} target="_blank" rel="noopener noreferrer">
      {label}
    </a>
  )
}

function CodeBlock(props: { text: string; language: string }): JSX.Element {
  const [label, setLabel] = createSignal("Copy")
  const copy = (): Promise<string> =>
    navigator.clipboard.writeText(props.text).then(
      () => setLabel("Copied"),
      () => setLabel("Not copied"),
    )
  return (
    <div class="code-block">
      <pre>{highlight(props.text, props.language)}</pre>
      <Show when={isSecureContext}>
        <button type="button" onClick={copy} onBlur={() => setLabel("Copy")}>
          {label()}
        </button>
      </Show>
    </div>
  )
}

function table({ header, rows }: Tokens.Table, inner: (tokens: Token[]) => JSX.Element): JSX.Element {
  const row = (cells: Tokens.TableCell[]): JSX.Element => (
    <tr>
      {cells.map((cell) => (
        <Dynamic component={cell.header ? "th" : "td"} class={`align-${cell.align ?? "left"}`}>
          {inner(cell.tokens)}
        </Dynamic>
      ))}
    </tr>
  )
  return (
    <div class="table">
      <table>
        <thead>{row(header)}</thead>
        <tbody>{rows.map(row)}</tbody>
      </table>
    </div>
  )
}

function draw(token: Token, depth: number): JSX.Element {
  if (!isOwn(token) || depth > DEEPEST) return token.raw
  const inner = (tokens: Token[]): JSX.Element => tokens.map((child) => draw(child, depth + 1))
  switch (token.type) {
    case "space":
    case "def":
      return undefined
    case "text":
      return token.tokens ? inner(token.tokens) : decode(token.text)
    case "escape":
      return token.text
    case "paragraph":
      return <p>{inner(token.tokens)}</p>
    case "heading":
      return <Dynamic component={`h${Math.min(6, token.depth + 1)}`}>{inner(token.tokens)}</Dynamic>
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return <Dynamic component={token.type}>{inner(token.tokens)}</Dynamic>
    case "list":
      return token.ordered ? <ol start={Number(token.start)}>{inner(token.items)}</ol> : <ul>{inner(token.items)}</ul>
    case "list_item":
      return <li>{inner(token.tokens)}</li>
    case "checkbox":
      return token.checked ? "☑ " : "☐ "
    case "codespan":
      return <code>{token.text}</code>
    case "code":
      return <CodeBlock text={token.text} language={token.lang?.split(/\s/)[0] ?? ""} />
    case "link":
      return link(token.href, inner(token.tokens))
    case "image":
      return link(token.href, `[image: ${token.text || token.href}]`)
    case "table":
      return table(token, inner)
    case "hr":
      return <hr />
    case "br":
      return <br />
    case "html":
      return token.block ? <p class="plain">{token.raw}</p> : token.raw
  }
}

/** The longer a growing text, the less often it is read anew, which leaves time for the user's keys. */
function createPaced(source: Accessor<string>): Accessor<string> {
  const [text, setText] = createSignal(source())
  let timer: ReturnType<typeof setTimeout> | undefined
  function catchUp(): void {
    timer = undefined
    setText(source())
  }
  createEffect(() => {
    if (source() !== text()) timer ??= setTimeout(catchUp, Math.min(LONGEST_PAUSE_MS, text().length / 100))
  })
  onCleanup(() => clearTimeout(timer))
  return text
}

export function Markdown(props: { text: string }): JSX.Element {
  const text = createPaced(() => props.text)
  const blocks = createMemo(() => blocksOf(text()))
  // A definition that comes late turns earlier text into links.
  const definitions = createMemo(() =>
    blocks()
      .filter(({ type }) => type === "def")
      .map(({ raw }) => raw)
      .join(),
  )
  return (
    <div class="markdown">
      <Index each={blocks()}>
        {(block) => (
          // While text streams in, only the block that grew is drawn again.
          <Show when={block().raw + definitions()} keyed>
            {(_source) => draw(block(), 0)}
          </Show>
        )}
      </Index>
    </div>
  )
}
