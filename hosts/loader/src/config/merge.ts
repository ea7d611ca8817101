import type { Config, Rule } from "@tenon/sdk"
import type { Flags } from "../options.ts"
import type { Layer } from "./layer.ts"

/** A later layer wins for single values and for each name in a table. Lists add up. Flags come last. */
export function mergeConfig(layers: readonly Layer[], flags: Flags): Config {
  const { model, effort, profile, contextWindow, maxRounds, sandbox: mode } = flags
  const given = Object.entries({ model, effort, profile, contextWindow, maxRounds })
  const fromFlags = {
    ...Object.fromEntries(given.filter(([, value]) => value !== undefined)),
    sandbox: mode && { mode },
  }
  return [...layers.map(configOf), fromFlags].reduce(overlay, {})
}

function configOf({ values, file: source, level: layer }: Layer): Config {
  const { $schema: _schema, plugins: _plugins, disable: _disable, ...config } = values
  const mark = (rules: readonly Rule[] = []): Rule[] =>
    rules.flatMap((rule) =>
      spellings(rule).map((resource) => ({ ...rule, action: actionOf(rule), resource, layer, source })),
    )
  const profiles = Object.entries(config.profiles ?? {}).map(([name, profile]) => {
    return [name, { ...profile, permissions: mark(profile.permissions) }] as const
  })
  // Some programs write "enabled": false for the same thing.
  const servers = Object.entries(config.mcpServers ?? {}).map(([name, { enabled, ...server }]) => {
    return [name, enabled === false ? { ...server, disabled: true } : server] as const
  })
  const tables = { profiles: Object.fromEntries(profiles), mcpServers: Object.fromEntries(servers) }
  return { ...config, ...tables, permissions: mark(config.permissions) }
}

/** Text copied from a web page has no-break spaces, which a command never has and a file's name might. */
const spellings = ({ resource }: Rule): string[] => [...new Set([resource, resource.replaceAll("\u00a0", " ")])]

/** A rule for "Bash" would otherwise never match. A plugin's own actions keep their letter case. */
const actionOf = ({ action }: Rule): string =>
  /^(bash|read|edit|external|unsandboxed|tool|mcp|capability)$/i.test(action.trim())
    ? action.trim().toLowerCase()
    : action

const both = <T>(low: readonly T[] = [], high: readonly T[] = []): T[] => [...new Set([...low, ...high])]

const overlay = (low: Config, high: Config): Config => ({
  ...low,
  ...high,
  permissions: both(low.permissions, high.permissions),
  pin: both(low.pin, high.pin),
  profiles: { ...low.profiles, ...high.profiles },
  providers: { ...low.providers, ...high.providers },
  models: { ...low.models, ...high.models },
  mcpServers: { ...low.mcpServers, ...high.mcpServers },
  compaction: { ...low.compaction, ...high.compaction },
  retry: { ...low.retry, ...high.retry },
  sandbox: {
    ...low.sandbox,
    ...high.sandbox,
    writable: both(low.sandbox?.writable, high.sandbox?.writable),
    readable: both(low.sandbox?.readable, high.sandbox?.readable),
  },
})
