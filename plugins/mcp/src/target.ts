// Turns a server's configuration into what to start or where to connect.
import { type McpServerConfig, resolvePath, type SetupContext, secretVariables } from "@tenon/sdk"

export interface Command {
  readonly kind: "stdio"
  readonly command: string
  readonly args: readonly string[]
  readonly cwd: string
  readonly env: Readonly<Record<string, string>>
}

export interface Address {
  readonly kind: "http" | "sse"
  readonly url: URL
  readonly headers: Readonly<Record<string, string>>
}

/** `secrets` are the values that must not show in an error. */
export type Target = (Command | Address) & { readonly secrets: readonly string[] }

const INHERITED = ["HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"]
const VARIABLE = /\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}/g
const NOT_SECRET = new Set([...INHERITED, "PWD"])

export function resolveTarget(config: McpServerConfig, context: SetupContext): Target {
  const { env } = context
  const secrets: string[] = []
  const expand = (text: string): string =>
    text.replace(VARIABLE, (_, name: string, fallback: string | undefined) => {
      if (context.collect(secretVariables).includes(name)) {
        throw new Error(
          `${name} is a provider's key, which no server is given. Put the server's key in another variable`,
        )
      }
      const value = env[name] || (fallback ?? env[name])
      if (value === undefined) throw new Error(`the environment variable ${name} is not set`)
      if (!NOT_SECRET.has(name)) secrets.push(value)
      return value
    })
  const expandAll = (values: Readonly<Record<string, string>> = {}): Record<string, string> => {
    const pairs = Object.entries(values).map(([name, value]) => [name, expand(value)] as const)
    secrets.push(...pairs.flatMap(([, value]) => [value, value.replace(/^\w+ /, "")]))
    return Object.fromEntries(pairs)
  }

  if (config.command && config.url) throw new Error('it has both "command" and "url". Keep one')
  if (config.command) {
    const inherited = INHERITED.flatMap((name) => (env[name] === undefined ? [] : [[name, env[name]]]))
    const command = expand(config.command)
    return {
      kind: "stdio",
      command: command.startsWith("~/") ? resolvePath("~", context) + command.slice(1) : command,
      args: (config.args ?? []).map(expand),
      cwd: resolvePath(expand(config.cwd ?? "."), { directory: context.project, env }),
      env: { ...Object.fromEntries(inherited), ...expandAll(config.env) },
      secrets,
    }
  }
  if (!config.url) throw new Error('it needs a "command" or a "url"')
  const url = URL.parse(expand(config.url))
  if (!url || !/^https?:$/.test(url.protocol)) throw new Error('its "url" must start with http:// or https://')
  secrets.push(url.password, ...url.searchParams.values())
  return { kind: config.type === "sse" ? "sse" : "http", url, headers: expandAll(config.headers), secrets }
}
