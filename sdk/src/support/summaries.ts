// What every session store needs in order to list sessions alike.
import { isEvent, type SessionSummary, type StoredEvent, TenonError } from "@tenon/kernel"

const TITLE_LENGTH = 120

/** A session's summary, from as much of the start of its log as holds the first prompt. */
export function summarize(events: readonly StoredEvent[], updatedAt: string): SessionSummary {
  const [first] = events
  if (!first || !isEvent(first, "session.created")) {
    throw new TenonError("damaged", "The log does not start with session.created.")
  }
  const prompt = events.find((event) => isEvent(event, "input.queued") && event.data.command === undefined)
  const text = prompt && isEvent(prompt, "input.queued") ? prompt.data.text : ""
  const title = text.trimStart().slice(0, 1000).replace(/\s+/g, " ").slice(0, TITLE_LENGTH).trim().toWellFormed()
  const { directory, parent } = first.data
  return { id: first.session, directory, ...(parent && { parent }), title, createdAt: first.time, updatedAt }
}
