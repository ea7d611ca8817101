// Creating, reading and forking sessions. Nothing here boots an instance.
import type { NewSession, Sessions } from "../contracts/context.ts"
import { type EventData, type EventType, isEvent, type StoredEvent } from "../contracts/events.ts"
import type { SessionSummary } from "../contracts/slots.ts"
import { TenonError } from "../errors.ts"
import { fold } from "../log/fold.ts"
import { OUTCOME_UNKNOWN } from "../log/history.ts"
import { makeEvent } from "../log/session-log.ts"
import { checkEffort } from "../services/models.ts"
import { newId } from "../text.ts"
import type { Core } from "./core.ts"

export function sessionsOf(core: Core): Sessions {
  return {
    create: (options) => createSession(core, options),
    get: (id) => getSession(core, id),
    list: async (query = {}) => core.store.list(query),
    events: async (id, after = 0) => core.store.read(id, after),
    fork: (id, seq) => forkSession(core, id, seq),
    delete: (id) => deleteSession(core, id),
  }
}

export async function getSession(core: Core, id: string): Promise<SessionSummary> {
  const summary = await core.store.get(id)
  if (!summary) throw new TenonError("not_found", `No session "${id}". List them with: tenon sessions`)
  return summary
}

/** Its subagents go with it, since nothing else leads to them. Other children are sessions of their own. */
async function deleteSession(core: Core, id: string): Promise<void> {
  if (core.runners.has(id)) throw new TenonError("conflict", `Session ${id} is running. Interrupt it first.`)
  if ((await core.slots.permissionLedger?.forSession(id))?.length) {
    throw new TenonError("conflict", `Session ${id} has a permission request waiting. Answer it first.`)
  }
  const { sessions: children } = await core.store.list({ parent: id, limit: Number.MAX_SAFE_INTEGER })
  // This host may still be letting go of the session's lock.
  await core.log(id).flush()
  await core.store.delete(id)
  core.forget(id)
  core.modes.delete(id)
  for (const child of children) {
    const [first] = await core.store.read(child.id, 0)
    if (first && isEvent(first, "session.created") && first.data.root !== undefined) await deleteSession(core, child.id)
  }
}

async function store(core: Core, id: string, events: readonly StoredEvent[]): Promise<SessionSummary> {
  await core.store.create(id, events)
  if (events[0]) core.publish(events[0])
  return getSession(core, id)
}

/** With `root`, it is a subagent of that session. */
export async function createSession(core: Core, options: NewSession, root?: string): Promise<SessionSummary> {
  const { model, effort, parent } = options
  checkEffort(effort)
  const place = await core.options.locate(options.directory)
  const ancestors: string[] = []
  for (let id = parent; id !== undefined && !ancestors.includes(id); id = (await core.store.get(id))?.parent)
    ancestors.push(id)
  if (parent !== undefined) await getSession(core, parent)
  // The child of a session that may only plan must not gain rights because nobody named a profile.
  const profile =
    options.profile ??
    (parent === undefined ? undefined : fold(parent, await core.store.read(parent, 0)).settings.profile)
  const id = newId("ses")
  const lineage = parent === undefined ? {} : { parent, ancestors, root }
  const data: EventData<"session.created"> = { ...place, ...lineage, model, effort, profile }
  return store(core, id, [makeEvent(id, 1, "session.created", data)])
}

async function forkSession(core: Core, source: string, upTo?: number): Promise<SessionSummary> {
  const all = await core.store.read(source, 0)
  const seq = upTo ?? all.length
  const [first] = all
  if (!Number.isInteger(seq) || seq < 1 || seq > all.length || !first || !isEvent(first, "session.created")) {
    throw new TenonError("invalid", `Cannot fork at event ${seq}: session ${source} has events 1 to ${all.length}.`)
  }
  const id = newId("ses")
  const { parent: _parent, ancestors: _ancestors, root: _root, ...own } = first.data
  const events = [
    makeEvent(id, 1, "session.created", { ...own, forkedFrom: { session: source, seq } }),
    ...all.slice(1, seq).map((event) => ({ ...event, session: id })),
  ]
  // What was under way belongs to the source. The fork must not run it a second time.
  const state = fold(id, events)
  const add = <T extends EventType>(type: T, data: EventData<T>): void =>
    void events.push(makeEvent(id, events.length + 1, type, data))
  for (const input of state.queue) add("input.withdrawn", { id: input.id })
  for (const { id, location } of state.questions.values()) add("question.replied", { id, location, cause: "closed" })
  for (const { id, location } of state.requests.values()) {
    add("permission.replied", { id, location, reply: "reject", cause: "closed" })
  }
  for (const { call, started, result } of state.round?.calls.values() ?? []) {
    const text = started ? OUTCOME_UNKNOWN : "Not run in this fork of the session."
    if (!result)
      add("tool.finished", { callId: call.id, name: call.name, content: [{ type: "text", text }], isError: true })
  }
  if (state.unfinished) add("turn.finished", { reason: "interrupted" })
  return store(core, id, events)
}
