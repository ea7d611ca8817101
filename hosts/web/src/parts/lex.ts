// Markdown's tokens, within limits that keep odd text from freezing the page. What is past them stays plain text.
import { Lexer, type Token } from "marked"

const LONGEST = 100_000
/** The time to pair a paragraph's marks can grow with the cube of their number. */
const MOST_MARKS = 500
const TOO_DEEP = /^(?:[ \t]{0,3}(?:>|[-+*] |\d{1,9}[.)] )){40}/m

const plain = (text: string, block: boolean): Token => ({ type: "html", block, pre: false, raw: text, text })

class BoundedLexer extends Lexer {
  override inlineTokens(source: string, tokens: Token[] = []): Token[] {
    if ((source.match(/[*_~[<]/g)?.length ?? 0) <= MOST_MARKS) return super.inlineTokens(source, tokens)
    tokens.push(plain(source, false))
    return tokens
  }
}

export function blocksOf(text: string): readonly Token[] {
  if (text.length > LONGEST || TOO_DEEP.test(text)) return [plain(text, true)]
  try {
    return new BoundedLexer({ gfm: true, breaks: true }).lex(text)
  } catch {
    return [plain(text, true)]
  }
}
