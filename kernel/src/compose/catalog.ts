// All that an instance's plugins add, each thing with the plugin that owns it.
import type { Config, Profile } from "../contracts/config.ts"
import type { Diagnostic } from "../contracts/context.ts"
import type { ToolSpec } from "../contracts/messages.ts"
import type { ModelProvider } from "../contracts/model.ts"
import type { CapabilitySource, Command, Contributions, Tool } from "../contracts/plugin.ts"
import { messageOf, TenonError } from "../errors.ts"

export interface Owned<T> {
  readonly plugin: string
  readonly value: T
}

export interface ResolvedProfile extends Profile {
  /** Its own name, and those of the profiles that it extends. */
  readonly lineage: readonly string[]
}

export const DEFAULT_PROFILE = "standard"

export class Catalog {
  readonly tools = new Map<string, Owned<Tool>>()
  readonly commands = new Map<string, Owned<Command>>()
  readonly sources = new Map<string, Owned<CapabilitySource>>()
  readonly providers = new Map<string, Owned<ModelProvider>>()
  readonly contributions: Owned<Contributions>[] = []
  readonly #profiles = new Map<string, Owned<Profile>>()
  readonly #configured: ReadonlyMap<string, Omit<Profile, "name">>
  readonly #resolved = new Map<string, ResolvedProfile>()

  constructor(config: Config) {
    this.#configured = new Map(Object.entries(config.profiles ?? {}))
  }

  add(plugin: string, contributions: Contributions): void {
    const claim = <T>(table: Map<string, Owned<T>>, kind: string, name: string, value: T): void => {
      const other = table.get(name)?.plugin
      if (other) throw new Error(`plugin "${other}" already has a ${kind} "${name}". Rename it, or disable "${other}".`)
      table.set(name, { plugin, value })
    }
    for (const tool of contributions.tools ?? []) {
      checkTool(tool)
      claim(this.tools, "tool", tool.name, tool)
    }
    for (const command of contributions.commands ?? []) {
      if (typeof command.name !== "string" || typeof command.run !== "function")
        throw new Error('each command needs a "name" and a "run" function.')
      if (!/^[^\s/]+$/.test(command.name))
        throw new Error(`command "${command.name}" has a slash or a space in its name.`)
      claim(this.commands, "command", command.name, command)
    }
    for (const source of contributions.sources ?? []) claim(this.sources, "capability source", source.kind, source)
    for (const provider of contributions.providers ?? []) claim(this.providers, "provider", provider.name, provider)
    for (const profile of contributions.profiles ?? []) claim(this.#profiles, "profile", profile.name, profile)
    this.contributions.push({ plugin, value: contributions })
  }

  get profileNames(): readonly string[] {
    return [...new Set([DEFAULT_PROFILE, ...this.#profiles.keys(), ...this.#configured.keys()])]
  }

  /** Only for a thorough check: a host may lack a tool that another has, as `tenon run` lacks ask_user. */
  checkRosters(): Diagnostic[] {
    return [...this.#configured].flatMap(([profile, { tools = [] }]) =>
      tools
        .filter((name) => !this.tools.has(name))
        .map((name) => ({
          level: "warning",
          message: `Profile "${profile}" lists the tool "${name}", which no plugin provides.`,
          remedy: `Choose from: ${[...this.tools.keys()].join(", ")}.`,
        })),
    )
  }

  profile(name: string, seen: readonly string[] = []): ResolvedProfile {
    const known = this.#resolved.get(name)
    if (known) return known
    if (!this.profileNames.includes(name)) {
      throw new TenonError("config", `Unknown profile "${name}". Choose from: ${this.profileNames.join(", ")}.`)
    }
    if (seen.includes(name)) throw new TenonError("config", `Profile "${name}" extends itself. Remove its "extends".`)
    const [builtIn, configured] = [this.#profiles.get(name)?.value, this.#configured.get(name)]
    const own = { ...builtIn, ...configured }
    // A user's profile with no roster of its own would otherwise have no tools.
    const parent = own.extends ?? (builtIn || own.tools || name === DEFAULT_PROFILE ? undefined : DEFAULT_PROFILE)
    const base = parent === undefined ? undefined : this.profile(parent, [...seen, name])
    const resolved = {
      ...base,
      ...own,
      name,
      prompt: [base?.prompt, own.prompt].filter(Boolean).join("\n\n"),
      permissions: [base, builtIn, configured].flatMap((layer) => layer?.permissions ?? []),
      lineage: [name, ...(base?.lineage ?? [])],
    }
    this.#resolved.set(name, resolved)
    return resolved
  }
}

export const inProfile = (tool: Tool, profile: ResolvedProfile): boolean =>
  profile.tools && !tool.discoverable
    ? profile.tools.includes(tool.name)
    : profile.tools?.includes(tool.name) ||
      (tool.profiles ?? [DEFAULT_PROFILE]).some((name) => profile.lineage.includes(name))

const specs = new WeakMap<Tool, ToolSpec>()

export function toolSpec(tool: Tool): ToolSpec {
  const known = specs.get(tool)
  if (known) return known
  const { $schema: _, ...parameters } = tool.parameters["~standard"].jsonSchema.input({ target: "draft-2020-12" })
  if (parameters.type !== "object") throw new Error("they must be an object, such as z.object({}).")
  const spec = { name: tool.name, description: tool.description, parameters }
  specs.set(tool, spec)
  return spec
}

export function checkTool(tool: Tool): void {
  if (typeof tool.name !== "string" || !/^[\w-]{1,64}$/.test(tool.name)) {
    throw new Error(`tool name "${tool.name}" must be 1 to 64 letters, digits, "_" or "-".`)
  }
  if (typeof tool.run !== "function" || typeof tool.description !== "string") {
    throw new Error(`tool "${tool.name}" needs a "description" and a "run" function.`)
  }
  if (tool.effects !== undefined && typeof tool.effects !== "function") {
    throw new Error(`the "effects" of tool "${tool.name}" must be a function, such as () => [].`)
  }
  if (!tool.parameters?.["~standard"]?.jsonSchema) {
    throw new Error(
      `the parameters of tool "${tool.name}" must be a zod schema, or a Standard Schema with JSON Schema.`,
    )
  }
  try {
    toolSpec(tool)
  } catch (error) {
    throw new Error(`the parameters of tool "${tool.name}" cannot be sent to a model: ${messageOf(error)}`)
  }
}
