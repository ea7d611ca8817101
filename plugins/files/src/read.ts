import { closeSync, constants, openSync, readdirSync, readSync } from "node:fs"
import type { Content, ToolContext, ToolResult } from "@tenon/sdk"
import type { Target } from "./approvals.ts"
import { missing, notAFile, refuse, statOf } from "./disk.ts"
import { sniff } from "./encoding.ts"
import { imageFormat, readImage } from "./image.ts"
import type { KnownVersions } from "./known-versions.ts"
import { chunksOf, type Page, type PageRequest, readPage } from "./lines.ts"
import { versionOf } from "./version.ts"

const DEFAULT_LINES = 2000
const LONGEST_LINE = 2000
/** Room for the notes around a page. */
const NOTES = 200

interface Range {
  readonly offset?: number
  readonly limit?: number
}

export async function read(
  target: Target,
  range: Range,
  known: KnownVersions,
  context: ToolContext,
): Promise<ToolResult> {
  const stats = statOf(target)
  if (!stats) throw missing(target)
  const budget = Math.max(NOTES, context.outputLimit - NOTES)
  const request: PageRequest = {
    first: range.offset || 1,
    count: range.limit ?? DEFAULT_LINES,
    budget,
    longestLine: range.limit === 1 || stats.size <= budget ? budget : Math.min(LONGEST_LINE, budget),
  }
  if (stats.isDirectory()) return { content: show(listFolder(target.path, request), request, target) }
  // Opening a pipe or a device may wait for ever, or have effects.
  if (!stats.isFile()) throw notAFile(target, stats)
  const file = openSync(target.path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW)
  try {
    const version = versionOf(target.path)
    known.add(context, target.path, version)
    const content = await contentOf(file, target, stats.size, request, context.signal)
    return { content, files: { read: [target.name] } }
  } finally {
    closeSync(file)
  }
}

async function contentOf(
  file: number,
  target: Target,
  size: number,
  request: PageRequest,
  signal: AbortSignal,
): Promise<string | Content> {
  const buffer = Buffer.allocUnsafe(8192)
  const start = buffer.subarray(0, readSync(file, buffer, 0, buffer.length, 0))
  const format = imageFormat(start)
  if (format) return readImage(file, target.name, size, format)
  const encoding = start.toString("latin1", 0, 5) === "%PDF-" ? "binary" : sniff(start)
  if (encoding === "binary") {
    throw refuse(`${target.name} is a binary file of ${size} bytes. Only text, PNG, JPEG, GIF and WebP can be read.`)
  }
  return show(await readPage(chunksOf(file, encoding, signal), request), request, target)
}

function listFolder(path: string, { first, count, budget }: PageRequest): Page {
  const names = readdirSync(path, { withFileTypes: true })
    .map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name))
    .sort()
  let used = 0
  const lines = names.slice(first - 1, first - 1 + count).filter((name) => {
    used += name.length + 1
    return used <= budget
  })
  return first - 1 + lines.length < names.length ? { lines } : { lines, total: names.length }
}

function show({ lines, total }: Page, { first }: PageRequest, { name }: Target): string {
  if (total === 0) return `(${name} is empty)`
  if (total === undefined) return `${lines.join("\n")}\n[More follows: use offset ${first + lines.length}.]`
  if (lines.length === 0) throw refuse(`offset ${first} is past the end of ${name}, whose last line is ${total}.`)
  return lines.join("\n")
}
