// Decides which summaries to ask for, and puts them together.
import {
  type Compaction,
  type CompactionInput,
  estimateTokens,
  keepUserMessages,
  type SessionContext,
  userText,
} from "@tenon/sdk"
import { historyTask, turnTask } from "./prompts.ts"
import { write } from "./write.ts"

const USER_SHARE = 0.55
const TURN_SHARE = 0.4
const TURN_TITLE = "## The start of the turn that is under way\n"
const FRAME_TOKENS = 15

export async function compact(input: CompactionInput, context: SessionContext): Promise<Compaction> {
  const { groups, keepFrom, previous, summaryTokens, focus } = input
  const kept = keepUserMessages(input, summaryTokens * USER_SHARE, context)
  const room = summaryTokens - estimateTokens(kept.text) - FRAME_TOKENS
  const split = splitTurn(input)
  const history = {
    task: historyTask(focus, split?.request),
    earlier: previous?.summary,
    groups: groups.slice(0, split?.start ?? keepFrom),
    tokens: split ? room * (1 - TURN_SHARE) : room,
  }
  let notes = await write(history, input, context)
  if (split) {
    const turn = {
      task: turnTask(focus, split.request),
      groups: groups.slice(split.start, keepFrom),
      tokens: room - estimateTokens(notes),
    }
    notes += `\n\n${TURN_TITLE}${await write(turn, input, context)}`
  }
  return { summary: [notes, kept.text].filter(Boolean).join("\n\n"), keepFrom, details: { ...kept.details, notes } }
}

/** The turn that the cut falls in, if there are both earlier turns and steps of its own to summarise. */
function splitTurn({ groups, keepFrom }: CompactionInput): { start: number; request: string } | undefined {
  const requests = groups.map(userText)
  const start = requests.findLastIndex((text) => text !== undefined)
  const request = requests[start]
  return request !== undefined && start > 0 && start < keepFrom - 1 ? { start, request } : undefined
}
