import {
  type Compaction,
  type CompactionInput,
  clipTokens,
  estimateTokens,
  type Group,
  keepUserMessages,
  type SessionContext,
  textOf,
  z,
} from "@tenon/sdk"

const USER_SHARE = 0.65
const MOST_DIGESTS = 100
const NOTES_TITLE = "## An earlier summary\n"
const DIGESTS_TITLE = "## The latest steps, oldest first"
const FRAME_TOKENS = 25

/** `notes` is what another compactor wrote before this one took over. */
const Stored = z.object({ v: z.literal(1), notes: z.string(), digests: z.array(z.string()).default([]) })

export function compact(input: CompactionInput, context: SessionContext): Compaction {
  const { groups, keepFrom, previous, summaryTokens, focus } = input
  const before = Stored.safeParse(previous?.details).data ?? { notes: previous?.summary ?? "", digests: [] }
  const kept = keepUserMessages(input, summaryTokens * USER_SHARE, context)
  const room = summaryTokens - estimateTokens(kept.text) - FRAME_TOKENS
  const notes = clipTokens(before.notes, room / 2)
  const steps = [...before.digests, ...groups.slice(0, keepFrom).flatMap(digestsOf)]
  const digests = choose(steps, room - estimateTokens(notes), focus)
  const sections = [
    notes && NOTES_TITLE + notes,
    digests.length > 0 && [DIGESTS_TITLE, ...digests].join("\n"),
    kept.text,
  ]
  return {
    summary: sections.filter(Boolean).join("\n\n") || "The earlier steps were left out.",
    keepFrom,
    details: { ...kept.details, notes, digests },
  }
}

function oneLine(text: string, length: number): string {
  const line = text
    .trim()
    .slice(0, length * 8)
    .replace(/\s+/g, " ")
  return line.length > length ? `${line.slice(0, length).toWellFormed()}...` : line
}

function digestsOf({ messages: [answer, ...results] }: Group): string[] {
  if (answer?.role !== "assistant") return []
  if (results.length === 0) return [`- You said: ${oneLine(textOf(answer.content), 200)}`]
  return answer.content.flatMap((call) => {
    if (call.type !== "tool_call") return []
    const result = results.find((message) => message.role === "tool" && message.callId === call.id)
    const outcome = result?.role === "tool" && result.isError ? "failed" : "ok"
    const said = oneLine(textOf(result?.content ?? []), 80)
    return [`- ${oneLine(call.name, 64)} ${oneLine(call.arguments, 100)} -> ${outcome}: ${said}`]
  })
}

/** The newest lines that fit. Those that name a word of the focus go first. */
function choose(lines: readonly string[], tokens: number, focus = ""): string[] {
  const words = focus.toLowerCase().match(/[\p{L}\p{N}]{4,}/gu) ?? []
  const wanted = (line: string): number => Number(words.some((word) => line.toLowerCase().includes(word)))
  const ranked = [...lines.entries()].reverse().sort(([, a], [, b]) => wanted(b) - wanted(a))
  const chosen = new Set<number>()
  let left = tokens
  for (const [index, line] of ranked.slice(0, MOST_DIGESTS)) {
    left -= estimateTokens(`${line}\n`)
    if (left < 0) break
    chosen.add(index)
  }
  return lines.filter((_, index) => chosen.has(index))
}
