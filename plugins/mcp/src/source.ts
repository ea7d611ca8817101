// The configured servers, as one capability source.
import {
  type CapabilityEntry,
  type Context,
  type Contributions,
  type McpServerConfig,
  type SetupContext,
  TenonError,
} from "@tenon/sdk"
import { Server, type Timeouts } from "./server.ts"

/** Starting processes and loading the client block the thread, so they wait until the first request has left. */
const DELAY_MS = 200
const NAMES_BYTES = 90

async function namesNotDenied(servers: readonly Server[], { permissions }: Context): Promise<string[]> {
  const names: string[] = []
  for (const { name } of servers) {
    if ((await permissions.check({ action: "mcp", resource: `${name}/*` })).effect !== "deny") names.push(name)
  }
  return names
}

/** A server's tools may not be known yet, so the prompt names the server. */
async function nameServers(servers: readonly Server[], context: Context): Promise<string | undefined> {
  const names = await namesNotDenied(servers, context)
  if (names.length === 0) return undefined
  const fits = Buffer.byteLength(JSON.stringify(names.join(", "))) <= NAMES_BYTES
  return `capability_search also finds the tools of ${fits ? `MCP servers: ${names.join(", ")}` : `${names.length} MCP servers`}.`
}

export function serve(
  configured: readonly (readonly [string, McpServerConfig])[],
  timeouts: Timeouts,
  context: SetupContext,
): Contributions {
  let entries: readonly CapabilityEntry[] = []
  const update = (): void => {
    entries = servers.flatMap((server) => server.entries)
  }
  const servers = configured.map(([name, config]) => new Server(name, config, timeouts, context, update))
  // A server's name may hold a slash, so the longest that fits is the one.
  const serverOf = (id: string): Server | undefined =>
    servers.filter(({ name }) => id.startsWith(`mcp:${name}/`)).sort((a, b) => b.name.length - a.name.length)[0]
  let timer: ReturnType<typeof setTimeout> | undefined
  const beginSoon = (): void => {
    timer ??= setTimeout(() => {
      for (const server of servers) server.begin()
    }, DELAY_MS).unref()
  }
  // While a person types there is time to connect. A one-off command that runs no turn starts nothing.
  if (context.attended) beginSoon()
  context.onClose(() => {
    clearTimeout(timer)
    return Promise.all(servers.map((server) => server.close()))
  })

  return {
    hooks: {
      turnStart: ({ profile }) => (profile.capabilities === false ? undefined : beginSoon()),
      // Or the model would conclude that there is no such tool.
      async afterTool({ name, result }, call) {
        if (name !== "capability_search" || typeof result.content !== "string") return undefined
        const starting = await namesNotDenied(
          servers.filter(({ isStarting }) => isStarting),
          call,
        )
        if (starting.length === 0) return undefined
        const note = `MCP servers that are still starting: ${starting.join(", ")}. Search again to find their tools.`
        return { ...result, content: `${result.content}\n${note}` }
      },
      // However short the turn was, a server that cannot be started is named in it.
      async turnEnd() {
        if (timer) await Promise.all(servers.map((server) => server.launch()))
      },
    },
    prompt: (roster, session) => (roster.includes("capability_search") ? nameServers(servers, session) : undefined),
    diagnose: async () => (await Promise.all(servers.map((server) => server.check()))).flat(),
    sources: [
      {
        kind: "mcp",
        async list({ wait, id }) {
          if (wait && id !== undefined) await serverOf(id)?.settle("activation")
          else if (wait) await Promise.all(servers.map((server) => server.settle("search")))
          return entries
        },
        async load(id) {
          const server = serverOf(id)
          if (!server) throw new TenonError("not_found", `The server of ${id} is no longer in "mcpServers".`)
          return { tool: await server.tool(id) }
        },
        reload() {
          for (const server of servers) server.retry()
        },
      },
    ],
  }
}
