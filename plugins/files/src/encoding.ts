// Text that can be written back byte for byte. The sdk's `decodeText` is for reading only: it drops BOM and line ends.
import { isUtf8 } from "node:buffer"
import { decodeText } from "@tenon/sdk"

export type Encoding = "utf-8" | "utf-16le" | "utf-16be" | "windows-1252"

export interface TextFile {
  /** Without the BOM, and with its line ends as they are. */
  readonly text: string
  readonly encoding: Encoding
  /** Whether this text would mean the same in the file's encoding. */
  accepts(text: string): boolean
  encode(text: string): Buffer
}

const BOM = "\uFEFF"
const SAMPLE = 8192

/** Judges by the first bytes. `bytes` is any encoding in which a line ends at byte 10. */
export function sniff(start: Uint8Array): "utf-16le" | "utf-16be" | "bytes" | "binary" {
  const sample = start.subarray(0, SAMPLE)
  const [first, second] = sample
  const marked = (first === 0xff && second === 0xfe) || (first === 0xfe && second === 0xff)
  if (!marked && !sample.includes(0)) return "bytes"
  const order = first === 0xfe || first === 0 ? "utf-16be" : "utf-16le"
  const text = new TextDecoder(order).decode(sample, { stream: true })
  // With no BOM, only Western text can be told from data.
  const plausible = marked ? !text.includes("\0") : /^[\t\n\r -\u024f\u2010-\u20ac]{2,}$/.test(text)
  return plausible ? order : "binary"
}

/** Gives `undefined` for what is not text. */
export function openText(bytes: Buffer): TextFile | undefined {
  const kind = sniff(bytes)
  if (kind === "binary") return undefined
  if (kind === "bytes") return isUtf8(bytes) ? unicode(bytes.toString(), "utf-8", Buffer.from) : singleByte(bytes)
  if (bytes.length % 2 === 1) return undefined
  const ordered = (data: Buffer): Buffer => (kind === "utf-16be" ? Buffer.from(data).swap16() : data)
  return unicode(ordered(bytes).toString("utf16le"), kind, (text) => ordered(Buffer.from(text, "utf16le")))
}

function unicode(whole: string, encoding: Encoding, encode: (text: string) => Buffer): TextFile {
  const bom = whole.startsWith(BOM) ? BOM : ""
  return {
    text: whole.slice(bom.length),
    encoding,
    accepts: () => true,
    encode: (text) => encode(text.startsWith(bom) ? text : bom + text),
  }
}

/** Windows-1252 gives every byte a character of its own, so it also carries encodings that we do not know. */
function singleByte(bytes: Buffer): TextFile {
  const decoder = new TextDecoder("windows-1252")
  const alphabet = decoder.decode(Uint8Array.from({ length: 256 }, (_, byte) => byte))
  const hasUtf8 = /[\u0080-\ufffc]/.test(bytes.toString())
  const isWestern = !hasUtf8 && decodeText(bytes) !== undefined
  return {
    text: decoder.decode(bytes),
    encoding: "windows-1252",
    accepts: (text) => (text.match(/[\u0080-\uffff]/g) ?? []).every((letter) => isWestern && alphabet.includes(letter)),
    encode: (text) =>
      Buffer.from(
        text.replace(/[\u0100-\uffff]/g, (letter) => String.fromCharCode(alphabet.indexOf(letter))),
        "latin1",
      ),
  }
}

export const toLf = (text: string): string => text.replaceAll("\r\n", "\n")
