import type { Environment, Plugin, StackEntry } from "@tenon/sdk"
import { type Host, type HostOptions, startHost, tenonHome } from "@tenon/sdk/host"
import { type BuiltinName, builtins } from "./builtins.ts"

/** A host's default plugins. */
export type Stack = readonly (BuiltinName | StackEntry)[]

/** The flags that every host takes. */
export interface Flags {
  readonly model?: string
  readonly effort?: string
  readonly profile?: string
  readonly yes?: boolean
  readonly plugins?: readonly string[]
  readonly sandbox?: "auto" | "require" | "off"
  readonly contextWindow?: number
  readonly maxRounds?: number
}

export interface OpenOptions {
  readonly stack: Stack
  readonly flags?: Flags
  readonly onAsk: HostOptions["onAsk"]
  readonly env?: Environment
  readonly idleMs?: number
}

export async function openHost({ stack, flags = {}, onAsk, env = process.env, idleMs }: OpenOptions): Promise<Host> {
  const plugins = await Promise.all(
    stack.map(async (entry) => (typeof entry === "string" ? (await builtins[entry]()).default : entry)),
  )
  const { yes, plugins: _plugins, sandbox, ...settings } = flags
  const config = { ...settings, sandbox: { mode: sandbox } }
  return startHost({
    plugins,
    home: tenonHome(env),
    env,
    onAsk,
    idleMs,
    mode: yes ? "yes" : "ask",
    configure: () => ({ plugins, config }),
  })
}

/** The plugins that an instance in this directory would have. None is set up. */
export async function listPlugins({ stack }: Omit<OpenOptions, "onAsk">, _directory: string): Promise<Plugin[]> {
  return Promise.all(
    stack.map(async (entry) =>
      typeof entry === "string" ? (await builtins[entry]()).default : "use" in entry ? entry.use : entry,
    ),
  )
}
