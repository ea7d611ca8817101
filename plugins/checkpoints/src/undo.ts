import {
  type CommandResult,
  isEvent,
  messageOf,
  resourceOf,
  rewoundSeqs,
  type SessionContext,
  type StoredEvent,
  TenonError,
  textOf,
} from "@tenon/sdk"
import { removeMadeFolders, restoreFile } from "./restore.ts"
import { Saved } from "./snapshots.ts"

function standing(events: readonly StoredEvent[]): StoredEvent[] {
  const rewound = rewoundSeqs(events)
  return events.filter(({ seq }) => !rewound.has(seq))
}

/** The events from the last prompt's turn on. A turn that was resumed is still that prompt's. */
function lastTurn(events: readonly StoredEvent[]): StoredEvent[] {
  const kept = standing(events)
  const start = kept.findLastIndex((event) => isEvent(event, "turn.started") && !event.data.resumed)
  return start === -1 ? [] : kept.slice(start)
}

/** Subagents' changes are in their own logs. */
async function changesIn(
  events: readonly StoredEvent[],
  problems: string[],
  context: SessionContext,
): Promise<Saved[]> {
  const changes: Saved[] = []
  for (const event of events) {
    if (event.type === "checkpoints.saved") {
      const { data } = Saved.safeParse(event.data)
      if (!data) throw new TenonError("damaged", "This turn's checkpoints are of a newer Tenon. Upgrade to undo it.")
      changes.push(data)
    }
    if (!isEvent(event, "session.spawned")) continue
    const child = await context.sessions.events(event.data.session).catch((error) => {
      problems.push(`Left a subagent's changes: ${messageOf(error)}`)
      return []
    })
    changes.push(...(await changesIn(standing(child), problems, context)))
  }
  return changes.sort((a, b) => a.at - b.at)
}

export async function undo(context: SessionContext): Promise<CommandResult> {
  const { session, home, project } = context
  const turn = lastTurn(await session.events())
  if (!turn[0]) return { text: "There is nothing to undo." }

  const problems: string[] = []
  const changes = await changesIn(turn, problems, context)
  const files: Record<"restored" | "removed" | "left", string[]> = { restored: [], removed: [], left: [] }
  // Files go first: if the process dies here, a second /undo finishes the job.
  for (const [path, own] of Map.groupBy(changes, (change) => change.path)) {
    const name = resourceOf(path, project)
    const outcome = restoreFile(home, path, own)
    if (outcome.kind !== "same") files[outcome.kind].push(name)
    if (outcome.kind === "left") problems.push(`Left ${name} as it is: ${outcome.why}`)
    if (outcome.kind === "left" && outcome.mayPass) {
      // Rewinding now would put this file's earlier content out of reach.
      return { text: `${outcome.why}\nThe turn is not yet taken back. Repeat /undo to finish.`, isError: true }
    }
  }
  removeMadeFolders(changes)
  await session.rewind(turn[0].seq)

  const listed = (verb: string, names: string[]): string[] => (names.length > 0 ? [`${verb} ${names.join(", ")}.`] : [])
  const lines = [
    "Took back the last turn.",
    ...listed("Restored", files.restored),
    ...listed("Removed", files.removed),
    ...problems,
    "The effects of commands stay.",
  ]
  const typed = turn.flatMap((event) =>
    isEvent(event, "user.message") && event.data.source === undefined ? [textOf(event.data.content)] : [],
  )
  return { text: lines.join("\n"), draft: typed.join("\n\n"), data: files }
}
