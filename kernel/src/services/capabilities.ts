// The capability broker. Whatever the index returns, what the profile or the policy denies stays hidden.
import { checkTool, inProfile, type Owned, toolSpec } from "../compose/catalog.ts"
import type { Capabilities } from "../contracts/context.ts"
import type { Capability, CapabilitySource, Tool } from "../contracts/plugin.ts"
import type { CapabilityEntry, Searcher } from "../contracts/slots.ts"
import { blame, messageOf, TenonError } from "../errors.ts"
import { prefixOf } from "../log/request.ts"
import { abortable } from "../signals.ts"
import { type Frame, makeContext, makeSessionContext, needSession, profileOf } from "./context.ts"
import { decider } from "./decide.ts"
import { authorize } from "./permissions.ts"

/** What one profile may see, for as long as its sources return the same lists. */
export interface Shelf {
  readonly lists: readonly (readonly CapabilityEntry[])[]
  readonly all: ReadonlyMap<string, CapabilityEntry>
  readonly visible: ReadonlyMap<string, CapabilityEntry>
  readonly entries: readonly CapabilityEntry[]
  searcher?: Promise<Searcher>
  exact?: (query: string) => readonly CapabilityEntry[]
}

const NOTHING: readonly CapabilityEntry[] = []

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

async function shelfOf(frame: Frame, wait: boolean): Promise<Shelf> {
  const { instance, signal } = frame
  const lists = await Promise.all(
    [...instance.catalog.sources.values()].map(async ({ plugin, value }) => {
      try {
        return await abortable((async () => value.list({ wait }, makeContext(frame, plugin)))(), signal)
      } catch (error) {
        signal.throwIfAborted()
        instance.report({
          level: "warning",
          plugin,
          message: `Its capabilities could not be listed: ${messageOf(error)}`,
        })
        return NOTHING
      }
    }),
  )
  const profile = profileOf(frame).name
  const known = instance.shelves.get(profile)
  if (known?.lists.every((list, index) => list === lists[index])) return known
  const tools = [...instance.catalog.tools.values()].flatMap(({ value: tool }) =>
    tool.discoverable
      ? [{ id: toolId(tool), name: tool.name, description: tool.description, aliases: tool.aliases }]
      : [],
  )
  const all = new Map([...tools, ...lists.flat()].map((entry) => [entry.id, entry]))
  const hidden = screen(frame)
  const visible = new Map<string, CapabilityEntry>()
  for (const [id, entry] of all) if ((await hidden(entry)) === undefined) visible.set(id, entry)
  const shelf = { lists, all, visible, entries: [...visible.values()] }
  instance.shelves.set(profile, shelf)
  return shelf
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
      .split(/[\s,;"'`()]+/)
      .map((word) => word.slice(0, 200).replace(/[.?!:]+$/, ""))
      .filter(Boolean)
    const onlyNames = words.every((word) => byName.has(word.toLowerCase()))
    const names = onlyNames ? words : words.filter((word) => /[_:/.-]|[a-z][A-Z]/.test(word))
    return [...new Set([query.trim(), ...names].flatMap((name) => byName.get(name.toLowerCase()) ?? []))]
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
  if (reason === undefined) return
  await frame.log?.append("capability.denied", { id: entry.id, reason })
  throw new TenonError("denied", `${entry.id} is denied: ${reason}`)
}

async function search(frame: Frame, query: string, limit: number): ReturnType<Capabilities["search"]> {
  const { instance } = frame
  const index = instance.slots.capabilityIndex
  if (!index) throw new TenonError("config", "Nothing can be searched: no plugin fills capabilityIndex.")
  const plugin = instance.fillerOf("capabilityIndex")
  const shelf = await shelfOf(frame, true)
  const ranking = blame(plugin, "to search", async () => {
    // The index outlives this call, so it is built under the instance's signal.
    shelf.searcher ??= (async () =>
      index.build(shelf.entries, makeContext({ instance, signal: instance.signal }, plugin)))()
    const searcher = await shelf.searcher.catch((error) => {
      shelf.searcher = undefined
      throw error
    })
    return new Map((await searcher.search(query, limit)).map(({ id, score }) => [id, score]))
  })
  const scores = await abortable(ranking, frame.signal)
  shelf.exact ??= exactMatcher(shelf.entries)
  const named = shelf.exact(query)
  const ranked = [...scores.keys()].flatMap((id) => shelf.visible.get(id) ?? [])
  const hidden = screen(frame)
  const best = Math.max(1, ...scores.values())
  const hits = []
  for (const entry of [...new Set([...named, ...ranked])].slice(0, Math.max(limit, named.length))) {
    const score = named.includes(entry) ? best : (scores.get(entry.id) ?? 0)
    if ((await hidden(entry)) === undefined) hits.push({ ...entry, score })
  }
  await frame.log?.append("capability.searched", { query, hits: hits.map(({ id }) => id), callId: frame.call?.id })
  return hits
}

async function activate(outer: Frame, id: string): ReturnType<Capabilities["activate"]> {
  const frame = needSession(outer, "Activating a capability")
  const { log, instance } = frame
  const active = log.state.activations.get(id)
  if (active) return { already: true, tool: active.tool?.name }
  const entry = (await shelfOf(frame, false)).all.get(id) ?? (await shelfOf(frame, true)).all.get(id)
  if (!entry) throw new TenonError("not_found", `No capability "${id}". Use an id that a search returned.`)
  await assertUsable(frame, entry)
  if (instance.slots.permissionPolicy) await authorize(frame, [{ action: "capability", resource: id }], false)
  const { content, tool, data } = (await loadCapability(frame, id)).value
  const rival = tool && instance.catalog.tools.get(tool.name)?.value
  if (tool && rival !== tool && (rival || prefixOf(log.state).tools.some(({ name }) => name === tool.name))) {
    throw new TenonError("conflict", `${id} cannot be activated: there is another tool named ${tool.name}.`)
  }
  const activation = { id, content, tool: tool && toolSpec(tool), data, callId: frame.call?.id }
  const added = await log.appendIf(({ activations }) => !activations.has(id), "capability.activated", activation)
  return { already: !added, tool: tool?.name }
}

export function capabilitiesOf(frame: Frame): Capabilities {
  return {
    list: async (options) => (await shelfOf(frame, options?.wait ?? false)).entries,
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
      const result = await source.value.read(
        { ...request, data: active.data },
        makeSessionContext(session, source.plugin),
      )
      await session.log.append("capability.read", { id, path })
      return result
    },
  }
}
