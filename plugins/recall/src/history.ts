import { isEvent, rewoundSeqs, type StoredEvent, textOf } from "@tenon/sdk"

export interface Entry {
  readonly seq: number
  /** Who said it. */
  readonly label: string
  readonly text: string
}

const LABEL_CHARACTERS = 100

/** What the model once saw and no longer does, newest first. Its own recalls are left out: they only repeat it. */
export function compactedEntries(log: readonly StoredEvent[]): Entry[] {
  const rewound = rewoundSeqs(log)
  const events = log.filter(({ seq }) => !rewound.has(seq))
  const cut = events.findLast((event) => isEvent(event, "compaction.completed"))?.data.keepFromSeq ?? 0
  const calls = new Map<string, string>()
  const entries: Entry[] = []
  for (const event of events) {
    const { seq } = event
    // A result goes with its call, even if it was stored after the cut.
    if (isEvent(event, "tool.finished")) {
      const { callId, content, isError } = event.data
      const call = calls.get(callId)
      if (call) entries.push({ seq, label: `${isError ? "error from" : "result of"} ${call}`, text: textOf(content) })
    } else if (seq < cut && isEvent(event, "user.message")) {
      const { content, source } = event.data
      entries.push({ seq, label: source === undefined ? "the user" : `note from ${source}`, text: textOf(content) })
    } else if (seq < cut && isEvent(event, "assistant.message")) {
      const parts = [textOf(event.data.content)]
      for (const part of event.data.content) {
        if (part.type !== "tool_call" || part.name === "recall") continue
        calls.set(part.id, `${part.name} ${part.arguments}`.slice(0, LABEL_CHARACTERS).replace(/\s+/g, " "))
        parts.push(`Called ${part.name}`, argumentText(part.arguments))
      }
      entries.push({ seq, label: "you", text: parts.filter(Boolean).join("\n") })
    }
  }
  return entries.filter(({ text }) => text !== "").reverse()
}

/** Without JSON's escapes, so that the text of a written file is found as it was written. */
function argumentText(json: string): string {
  try {
    const parsed: unknown = JSON.parse(json)
    if (typeof parsed !== "object" || parsed === null) return json
    const line = ([key, value]: [string, unknown]): string =>
      `${key}: ${typeof value === "string" ? value : JSON.stringify(value)}`
    return Object.entries(parsed).map(line).join("\n")
  } catch {
    return json
  }
}
