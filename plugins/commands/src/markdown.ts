// A session as Markdown, for /export and `tenon sessions export`.
import { type Content, isEvent, rewoundSeqs, type StoredEvent, summarize } from "@tenon/sdk"

/** The fence is longer than any run of backticks inside, so the text cannot end it. */
function fenced(text: string, language = ""): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2)
  const fence = "`".repeat(longest + 1)
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`
}

const inline = (text: string): string => text.replace(/\s+/g, " ").replace(/[\\`*[\]<>]/g, "\\$&")

const plain = (content: Content): string =>
  content.map((part) => (part.type === "text" ? part.text : `[image: ${part.mediaType}]`)).join("\n")

/** Prose stays Markdown, but an answer that stops inside a code block must not swallow the rest of the file. */
function prose(text: string): string {
  let open: string | undefined
  const lines = text.split("\n").map((line) => {
    const [, fence, rest = ""] = /^\s*(`{3,}(?!.*`)|~{3,})(.*)$/.exec(line) ?? []
    if (open === undefined && fence === undefined) return line.replace(/(`+)[^`]*\1|<(?=[a-z/!?])/gi, escapeTag)
    if (open === undefined) open = fence
    else if (fence?.startsWith(open) && rest.trim() === "") open = undefined
    return line
  })
  return [...lines, ...(open ? [open] : [])].join("\n").trim()
}

const escapeTag = (match: string): string => (match === "<" ? "&lt;" : match)

function blocksOf(event: StoredEvent): readonly string[] {
  if (isEvent(event, "user.message")) {
    const { source, content } = event.data
    return [source === undefined ? "## User" : `## Note from ${inline(source)}`, prose(plain(content))]
  }
  if (isEvent(event, "assistant.message")) {
    const parts = event.data.content.flatMap((part) => {
      if (part.type === "tool_call") return [`**Call: ${inline(part.name)}**`, fenced(part.arguments, "json")]
      return part.type === "text" ? [prose(part.text)] : []
    })
    return [`## Assistant (${inline(event.data.model)})`, ...parts]
  }
  if (isEvent(event, "tool.finished")) {
    const { name, isError, content } = event.data
    return [`**${isError ? "Error" : "Result"}: ${inline(name)}**`, fenced(plain(content))]
  }
  if (isEvent(event, "compaction.completed")) return ["## Summary of the earlier history", prose(event.data.summary)]
  if (isEvent(event, "command.finished")) return [`**/${inline(event.data.name)}**`, fenced(event.data.text)]
  if (isEvent(event, "capability.activated")) return [`*Activated ${inline(event.data.id)}.*`]
  if (isEvent(event, "session.spawned")) return [`*Subagent: session ${inline(event.data.session)}.*`]
  if (isEvent(event, "turn.finished") && event.data.reason !== "done") {
    const { reason, error } = event.data
    return [`*The turn ended: ${inline(error ? `${reason}. ${error.message}` : reason).trim()}*`]
  }
  return []
}

export function toMarkdown(events: readonly StoredEvent[]): string {
  const { id, title, directory, createdAt } = summarize(events, "")
  const rewound = rewoundSeqs(events)
  const head = [`# ${inline(title) || "Session"}`, `Session ${id} in ${inline(directory)}, started ${createdAt}.`]
  const body = events.flatMap((event) => (rewound.has(event.seq) ? [] : blocksOf(event)))
  return `${[...head, ...body].filter(Boolean).join("\n\n")}\n`
}
