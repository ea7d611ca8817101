// The capability broker. Whatever the index returns, what the profile or the policy denies stays hidden.
import * as S from "effect/Schema"
import { checkTool, inProfile, type Owned, toolSpec } from "../compose/catalog.ts"
import type { Capabilities } from "../contracts/context.ts"
import { CatalogEntry } from "../contracts/events.ts"
import type { Capability, CapabilitySource, Tool } from "../contracts/plugin.ts"
import type { CapabilityEntry, Searcher } from "../contracts/slots.ts"
import { blame, messageOf, TenonError } from "../errors.ts"
import { prefixOf } from "../log/request.ts"
import { approvalKey } from "../log/state.ts"
import { abortable } from "../signals.ts"
import { estimateTokens, redact, wellFormedJson } from "../text.ts"
import { budgetOf } from "../turn/budget.ts"
import { type Frame, makeContext, makeSessionContext, needSession, profileOf, type SessionFrame } from "./context.ts"
import { decider } from "./decide.ts"
import { authorize } from "./permissions.ts"

/** What one profile has, for as long as its sources return the same lists. */
export interface Shelf {
  readonly lists: readonly (readonly CapabilityEntry[])[]
  readonly all: ReadonlyMap<string, CapabilityEntry>
  view?: Promise<View>
}

/** The part of a shelf that the model may see. */
interface View {
  readonly visible: ReadonlyMap<string, CapabilityEntry>
  readonly entries: readonly CapabilityEntry[]
  /** Not denied, but not for the model either. */
  readonly userOnly: readonly CapabilityEntry[]
  searcher?: Promise<Searcher>
  stored?: { readonly entries: readonly CapabilityEntry[]; readonly json: string }
  exact?: (query: string) => readonly CapabilityEntry[]
}

const NOTHING: readonly CapabilityEntry[] = []
/** Activated content outlives every compaction, so it may fill only this share of the window. */
const MOST_OF_WINDOW = 0.5
const MOST_STORED_CHARACTERS = 500_000

const toolId = (tool: Tool): string => `tool:${tool.name.replaceAll("_", "-")}`

/** Why the entry is hidden, if it is. With no policy nothing is, and what needs permission is denied on use. */
function screen(frame: Frame): (entry: CapabilityEntry) => Promise<string | undefined> {
  const decide = decider(frame)
  const profile = profileOf(frame)
  return async ({ id, name, needs = [] }) => {
    const tool = id.startsWith("tool:") ? frame.instance.catalog.tools.get(name)?.value : undefined
    if (profile.capabilities === false || (tool && !inProfile(tool, profile)))
      return `profile ${profile.name} leaves it out`
    for (const access of frame.instance.slots.permissionPolicy
      ? [{ action: "capability", resources: [id] }, ...needs]
      : []) {
      const { effect, reason = "a rule denies it" } = await decide(access)
      if (effect === "deny") return reason
    }
    return undefined
  }
}

/** `waitFor` says which kinds of source get a moment for what is still starting. */
async function shelfOf(frame: Frame, waitFor: (kind: string) => boolean, id?: string): Promise<Shelf> {
  const { instance, signal } = frame
  const lists = await Promise.all(
    [...instance.catalog.sources.values()].map(async ({ plugin, value }): Promise<readonly CapabilityEntry[]> => {
      try {
        const listing = (async () => value.list({ wait: waitFor(value.kind), id }, makeContext(frame, plugin)))()
        const list = await abortable(listing, signal)
        if (!Array.isArray(list)) throw new Error("list() must return an array.")
        return list
      } catch (error) {
        signal.throwIfAborted()
        instance.report({
          level: "warning",
          plugin,
          message: `Plugin "${plugin}" failed to list its capabilities: ${messageOf(error)}`,
        })
        return NOTHING
      }
    }),
  )
  const profile = profileOf(frame).name
  const known = instance.shelves.get(profile)
  if (known?.lists.every((list, index) => isSameList(list, lists[index]))) return known
  const tools = [...instance.catalog.tools.values()].flatMap(({ value: tool }) =>
    tool.discoverable
      ? [{ id: toolId(tool), name: tool.name, description: tool.description, aliases: tool.aliases }]
      : [],
  )
  const all = new Map<string, CapabilityEntry>()
  for (const entry of [...tools, ...lists.flat()]) {
    const sound = [entry?.id, entry?.name, entry?.description].every((field) => typeof field === "string")
    if (sound && !all.has(entry.id)) all.set(entry.id, entry)
    else {
      const why = sound ? "another has the same id" : "it needs an id, a name and a description"
      instance.report({ level: "warning", message: `The capability ${entry?.id ?? entry?.name} is left out: ${why}.` })
    }
  }
  const shelf = { lists, all }
  instance.shelves.set(profile, shelf)
  return shelf
}

const isSameList = (one: readonly CapabilityEntry[], other: readonly CapabilityEntry[] | undefined): boolean =>
  one === other || (one.length === other?.length && one.every((entry, index) => entry === other[index]))

/** Callers that race share one view, and so one index. */
async function viewOf(frame: Frame, wait: boolean): Promise<View> {
  const shelf = await shelfOf(frame, () => wait)
  const sift = async (): Promise<View> => {
    const hidden = screen({ ...frame, signal: frame.instance.signal })
    const visible = new Map<string, CapabilityEntry>()
    const userOnly: CapabilityEntry[] = []
    for (const [id, entry] of shelf.all) {
      if ((await hidden(entry)) !== undefined) continue
      if (entry.userOnly) userOnly.push(entry)
      else visible.set(id, entry)
    }
    return { visible, entries: [...visible.values()], userOnly }
  }
  shelf.view ??= sift()
  return abortable(shelf.view, frame.signal)
}

/** Finds the entries that a query names: as a whole, or by a word that can only be a name, such as `trace_path`. */
export function exactMatcher<Entry extends CapabilityEntry>(entries: readonly Entry[]): (query: string) => Entry[] {
  const byName = new Map<string, Entry[]>()
  for (const entry of entries) {
    for (const name of [entry.id, entry.name, ...(entry.aliases ?? [])]) {
      const key = name.toLowerCase()
      const same = byName.get(key)
      if (same) same.push(entry)
      else byName.set(key, [entry])
    }
  }
  return (query) => {
    const words = query
      .split(/[\s,;"'`()[\]<>*|“”‘’、，。？！]+/)
      .map((word) => word.slice(0, 200).replace(/[.?!:]+$/, ""))
      .filter(Boolean)
    const onlyNames = words.every((word) => byName.has(word.toLowerCase()))
    const names = onlyNames ? words : words.filter((word) => /[_:/.-]|[a-z][A-Z]/.test(word))
    const named = (name: string): Entry[] => {
      const closeness = (entry: Entry): number => (entry.id === name ? 2 : entry.name === name ? 1 : 0)
      return (byName.get(name.toLowerCase()) ?? []).toSorted((a, b) => closeness(b) - closeness(a))
    }
    return [...new Set([query.trim(), ...names].flatMap(named))]
  }
}

function sourceOf({ instance }: Frame, id: string): Owned<CapabilitySource> | undefined {
  return instance.catalog.sources.get(id.slice(0, id.indexOf(":")))
}

export async function loadCapability(frame: Frame, id: string): Promise<Owned<Capability>> {
  const tool = [...frame.instance.catalog.tools.values()].find(
    ({ value }) => value.discoverable && toolId(value) === id,
  )
  if (tool) return { plugin: tool.plugin, value: { tool: tool.value } }
  const source = sourceOf(frame, id)
  if (!source) throw new TenonError("not_found", `No plugin provides ${id} any more.`)
  const { plugin } = source
  return blame(plugin, `to load ${id}`, async () => {
    const value = await abortable((async () => source.value.load(id, makeContext(frame, plugin)))(), frame.signal)
    if (value.tool) checkTool(value.tool)
    return { plugin, value }
  })
}

/** Throws, and logs the denial, unless the capability may be used now. */
export async function assertUsable(frame: Frame, entry: CapabilityEntry): Promise<void> {
  const reason = await screen(frame)(entry)
  if (reason !== undefined) await deny(frame, entry.id, reason)
}

async function deny(frame: Frame, id: string, reason: string): Promise<never> {
  await frame.log?.append("capability.denied", { id, reason })
  throw new TenonError("denied", `${id} is denied: ${reason}`)
}

async function loggingDenial<T>({ log }: SessionFrame, id: string, work: Promise<T>): Promise<T> {
  try {
    return await work
  } catch (error) {
    if (error instanceof TenonError && error.code === "denied")
      await log.append("capability.denied", { id, reason: error.message })
    throw error
  }
}

async function search(frame: Frame, query: string, limit: number): ReturnType<Capabilities["search"]> {
  const { instance } = frame
  const index = instance.slots.capabilityIndex
  if (!index) throw new TenonError("config", "Nothing can be searched: no plugin fills capabilityIndex.")
  const plugin = instance.fillerOf("capabilityIndex")
  const view = await viewOf(frame, true)
  const ranking = blame(plugin, "to search", async () => {
    // The index outlives this call, so it is built under the instance's signal.
    view.searcher ??= (async () =>
      index.build(view.entries, makeContext({ instance, signal: instance.signal }, plugin)))()
    const searcher = await view.searcher.catch((error) => {
      view.searcher = undefined
      throw error
    })
    if (typeof searcher?.search !== "function") throw new Error("build() must return { search(query, limit) }.")
    const found = await searcher.search(query, limit)
    if (!Array.isArray(found) || found.some((hit) => typeof hit?.id !== "string")) {
      throw new Error("search() must return a list of { id, score }.")
    }
    if (found.some(({ id }) => !view.visible.has(id))) {
      instance.report({
        level: "warning",
        plugin,
        message: `Plugin "${plugin}" found an id that none of its entries has.`,
      })
    }
    return new Map<string, number>(found.map(({ id, score }) => [id, score]))
  })
  const scores = await abortable(ranking, frame.signal)
  view.exact ??= exactMatcher(view.entries)
  const named = view.exact(query)
  const ranked = [...scores.keys()].flatMap((id) => view.visible.get(id) ?? [])
  const hidden = screen(frame)
  const best = [...scores.values()].reduce((most, score) => Math.max(most, score), 1)
  const hits = []
  for (const entry of new Set([...named, ...ranked])) {
    if (hits.length >= limit && !named.includes(entry)) break
    const score = named.includes(entry) ? best : (scores.get(entry.id) ?? 0)
    if ((await hidden(entry)) === undefined) hits.push({ ...entry, score })
  }
  if (!frame.log) return hits
  view.stored ??= storable(view.entries)
  await frame.log.append("capability.searched", {
    query,
    hits: hits.map(({ id }) => id),
    callId: frame.call?.id,
    limit: Number.isFinite(limit) ? limit : undefined,
    catalog: view.stored.json === frame.log.state.catalog ? undefined : view.stored.entries,
  })
  return hits
}

function storable(all: readonly CapabilityEntry[]): NonNullable<View["stored"]> {
  const entries = all
    .map(({ id, name, description, aliases, needs }) => ({ id, name, description, aliases, needs }))
    .filter(S.is(CatalogEntry))
  const json = wellFormedJson(JSON.stringify(entries))
  return json.length > MOST_STORED_CHARACTERS ? { entries: [], json: "[]" } : { entries, json }
}

async function activate(outer: Frame, id: string): ReturnType<Capabilities["activate"]> {
  const frame = needSession(outer, "Activating a capability")
  const { log, instance } = frame
  const active = log.state.activations.get(id)
  if (active) return { already: true, tool: active.tool?.name }
  const entry =
    (await shelfOf(frame, () => false)).all.get(id) ??
    (await shelfOf(frame, (kind) => id.startsWith(`${kind}:`), id)).all.get(id)
  if (!entry) throw new TenonError("not_found", `No capability "${id}". Use an id that a search returned.`)
  await assertUsable(frame, entry)
  if (entry.userOnly && frame.call) await deny(frame, id, "only the user may activate it.")
  const access = { action: "capability", resources: [id] }
  const approved = log.state.round?.calls.get(frame.call?.id ?? "")?.approved.has(approvalKey(access))
  if (instance.slots.permissionPolicy && !approved) await loggingDenial(frame, id, authorize(frame, [access], false))
  const { content: text, tool, data } = (await loadCapability(frame, id)).value
  const content = text && redact(text, instance.secrets)
  if (content) checkRoom(frame, id, content)
  const rival = tool && instance.catalog.tools.get(tool.name)?.value
  if (tool && rival !== tool && (rival || prefixOf(log.state).tools.some(({ name }) => name === tool.name))) {
    throw new TenonError("conflict", `${id} cannot be activated: there is another tool named ${tool.name}.`)
  }
  const activation = { id, content, tool: tool && toolSpec(tool), data, callId: frame.call?.id }
  const added = await log.appendIf(({ activations }) => !activations.has(id), "capability.activated", activation)
  return { already: !added, tool: tool?.name }
}

function checkRoom(frame: SessionFrame, id: string, content: string): void {
  const room = Math.floor(budgetOf(frame).window * MOST_OF_WINDOW)
  const active = [...frame.log.state.activations.values()]
  const taken = active.reduce((sum, one) => sum + estimateTokens(one.content ?? ""), 0)
  const tokens = estimateTokens(content)
  if (taken + tokens <= room) return
  const size = `it has about ${tokens} tokens, and ${Math.max(0, room - taken)} are left for capabilities`
  throw new TenonError("invalid", `${id} is too large: ${size}. Shorten it, or use a model with a larger window.`)
}

export function capabilitiesOf(frame: Frame): Capabilities {
  return {
    async list({ wait = false, userOnly = false } = {}) {
      const view = await viewOf(frame, wait)
      return userOnly ? [...view.entries, ...view.userOnly] : view.entries
    },
    search: (query, limit) => search(frame, query, limit),
    activate: (id) => activate(frame, id),
    async read(request) {
      const { id, path } = request
      const session = needSession(frame, "Reading a capability's file")
      const active = session.log.state.activations.get(id)
      if (!active) throw new TenonError("invalid", `${id} is not active. Activate it first.`)
      await assertUsable(frame, { id, name: id, description: "" })
      const source = sourceOf(frame, id)
      if (!source?.value.read) throw new TenonError("invalid", `${id} has no files.`)
      const reading = blame(source.plugin, `to read from ${id}`, () =>
        source.value.read?.({ ...request, data: active.data }, makeSessionContext(session, source.plugin)),
      )
      const result = (await loggingDenial(session, id, reading)) ?? ""
      await session.log.append("capability.read", { id, path })
      return result
    },
  }
}
