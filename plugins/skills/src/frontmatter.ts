// Reads a SKILL.md's frontmatter field by field. People write much that is not YAML, such as an unquoted colon, and a
// thousand files are read at start-up, so the YAML parser only gets the values that need it.

/** The fields that Tenon uses, each as one line of text. */
export type Fields = Partial<Record<FieldName, string>>
type FieldName = (typeof FIELD_NAMES)[number]

const FIELD_NAMES = ["name", "description", "allowed-tools", "compatibility", "disable-model-invocation"] as const

export class SkillError extends Error {
  readonly line: number

  constructor(line: number, reason: string) {
    super(reason)
    this.line = line
  }
}

export interface Head {
  readonly lines: readonly string[]
  /** The number of the first of those lines in the file. */
  readonly firstLine: number
}

export interface Parts extends Head {
  readonly body: string
}

const OPENING = /^\s*---[ \t]*\n/
const CLOSING = /^(?:-{3,}|\.\.\.)[ \t]*$\n?/m

/** `text` has LF line ends. */
export function splitFrontmatter(text: string): Parts {
  const opening = OPENING.exec(text)?.[0]
  if (opening === undefined) throw new SkillError(1, "it does not start with frontmatter between two --- lines")
  const firstLine = opening.split("\n").length
  const rest = text.slice(opening.length)
  const closing = CLOSING.exec(rest)
  if (!closing) throw new SkillError(firstLine - 1, "its frontmatter has no closing --- line")
  return {
    lines: rest.slice(0, closing.index).split("\n"),
    firstLine,
    body: rest.slice(closing.index + closing[0].length),
  }
}

interface RawField {
  readonly line: number
  /** What follows the colon, then the lines that continue it. */
  readonly value: string[]
}

const KEY = /^["']?[\w.$\u00c0-\uffff][\w.$\u00c0-\uffff -]{0,80}["']?\t*:/
const COMMENT = /(?:^|\s)#(?:\s.*)?$/s
const SPELLINGS = new Map(
  FIELD_NAMES.flatMap((name) => [[name, name] as const, [name.replaceAll("-", "_"), name] as const]),
)

const fieldName = (key: string): FieldName | undefined =>
  SPELLINGS.get(key) ?? SPELLINGS.get(key.toLowerCase().replace(/["']/g, "").trim())

const UNTIDY = /[^ -~]| {2}/
const oneLine = (text: string): string => (UNTIDY.test(text) ? text.replace(/[\s\p{Cc}]+/gu, " ") : text).trim()

function rawFields({ lines, firstLine }: Head): Map<FieldName, RawField> {
  const fields = new Map<FieldName, RawField>()
  let current: string[] | undefined
  let line = firstLine - 1
  for (const text of lines) {
    line++
    if (KEY.test(text)) {
      const colon = text.indexOf(":")
      current = [text.slice(colon + 1).trim()]
      const name = fieldName(text.slice(0, colon))
      if (name && fields.has(name)) throw new SkillError(line, `"${name}" is given twice`)
      if (name) fields.set(name, { line, value: current })
    } else if (text.trim() !== "" && !text.startsWith("#")) {
      if (!current || !/^(?:\s|- |[\]}])/.test(text))
        throw new SkillError(line, 'this line is not of the form "key: value"')
      current.push(text)
    }
  }
  return fields
}

/** The value, if it is of a form that needs no parser. */
function plainValue(lines: readonly string[]): string | undefined {
  const first = lines[0] ?? ""
  if (lines.length === 1 && /^\w/.test(first) && !first.includes("#")) return first
  const more = lines.slice(1)
  if (/^[|>][+\d-]{0,2}(?:\s+#.*)?$/.test(first)) return more.join(" ")
  if (more.length === 0 && /^(?:"[^"\\]*"|'[^']*')$/.test(first)) return first.slice(1, -1)
  // An indented field would be read as text, and lost.
  if (more.some((line) => fieldName(line.slice(0, line.indexOf(":") + 1).slice(0, -1)))) return undefined
  const text = lines.map((line) => line.replace(COMMENT, "")).join(" ")
  return /^\s*(?:["'[{&!]|- )/.test(text) ? undefined : text
}

/** What `readFields` would give, if that takes no parser. */
export function plainFields(head: Head): Fields | undefined {
  const fields: Fields = {}
  try {
    for (const [name, { value }] of rawFields(head)) {
      const text = plainValue(value)
      if (text === undefined) return undefined
      fields[name] = oneLine(text)
    }
    return fields
  } catch {
    return undefined
  }
}

/** On broken text the parser's time grows faster than the text. */
const LONGEST_YAML = 16_384

/** Every scalar stays text, so that a name such as `1.10` or `null` is kept as written. */
async function parseYaml(text: string): Promise<unknown> {
  if (text.length > LONGEST_YAML) return undefined
  const { parse } = await import("yaml")
  try {
    return parse(text, { schema: "failsafe", logLevel: "error", prettyErrors: false })
  } catch {
    return undefined
  }
}

const isText = (value: unknown): value is string => typeof value === "string"
const textOf = (value: unknown): string | undefined =>
  isText(value) ? value : Array.isArray(value) && value.every(isText) ? value.join(", ") : undefined

async function parsedValue(name: FieldName, { line, value }: RawField): Promise<string> {
  const yaml = `value: ${value.join("\n ")}`
  if (yaml.length > LONGEST_YAML) throw new SkillError(line, `the value of "${name}" is over 16 KB; shorten it`)
  const parsed = await parseYaml(yaml)
  const text = typeof parsed === "object" && parsed && "value" in parsed ? textOf(parsed.value) : undefined
  if (text !== undefined) return text
  // Prose that only looks like YAML: `[Beta] Deploys`, or quotes within quotes.
  const prose = value.join(" ").trim()
  if (/^(["']).+\1$/s.test(prose)) return prose.slice(1, -1)
  if (/^(?:(["']).*\1|\[.*\]|[&!])\s*\S/s.test(prose)) return prose
  throw new SkillError(line, `the value of "${name}" cannot be read; check its quotes, brackets and indentation`)
}

async function parseWhole({ lines }: Head): Promise<Fields | undefined> {
  const parsed = await parseYaml(lines.join("\n"))
  if (typeof parsed !== "object" || !parsed || Array.isArray(parsed)) return undefined
  const fields: Fields = {}
  for (const [key, value] of Object.entries(parsed)) {
    const [name, text] = [fieldName(key), textOf(value)]
    if (name && text === undefined) return undefined
    if (name) fields[name] = oneLine(text ?? "")
  }
  return fields
}

export async function readFields(parts: Head): Promise<Fields> {
  try {
    const fields: Fields = {}
    for (const [name, raw] of rawFields(parts)) {
      fields[name] = oneLine(plainValue(raw.value) ?? (await parsedValue(name, raw)))
    }
    return fields
  } catch (error) {
    // It may still be YAML, in a rarer form.
    const fields = await parseWhole(parts)
    if (fields) return fields
    throw error
  }
}
