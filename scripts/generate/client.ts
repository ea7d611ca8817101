// Writes the client's methods from the API's definition. With --check it fails if they are stale.
import { execFileSync } from "node:child_process"
import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { Api } from "@tenon/sdk/protocol"
import * as OpenApi from "effect/http-api/OpenApi"

const root = join(import.meta.dirname, "../..")
const target = "sdk/src/client/generated.ts"
const { paths } = OpenApi.fromApi(Api)

const fieldsOf = (schema: object | undefined, key: "properties" | "required"): string[] => {
  const value: unknown = schema && Object.entries(schema).find(([name]) => name === key)?.[1]
  return Array.isArray(value) ? value : Object.keys(value ?? {})
}

function method(group: string, name: string, verb: string, route: string): string {
  const key = (["get", "post", "put", "patch", "delete"] as const).find((one) => one === verb.toLowerCase())
  const operation = key && paths[route.replace(/:(\w+)/g, "{$1}")]?.[key]
  if (!operation) throw new Error(`${verb} ${route} is missing from the OpenAPI document.`)
  const query = operation.parameters.filter((parameter) => parameter.in === "query")
  const body = operation.requestBody?.content["application/json"]?.schema
  const success = operation.responses[200]?.content
  const streams = success?.["text/event-stream"] !== undefined
  const paged = fieldsOf(success?.["application/json"]?.schema, "properties").includes("next")
  const needed = query.some(({ required }) => required) || fieldsOf(body, "required").length > 0
  const place = body ? "body" : query.length > 0 && "query"
  const types = `<"${group}", "${name}">`

  const ids = [...route.matchAll(/:(\w+)/g)].map(([, id]) => `${id}: string`)
  const input = place ? [`${place}: Input${types}${needed ? "" : " = {}"}`] : []
  const parameters = [...ids, ...input, `options?: ${streams ? "StreamOptions" : "CallOptions"}`].join(", ")
  const address = ids.length > 0 ? `path\`${route.replace(/:(\w+)/g, (_, id) => `\${${id}}`)}\`` : `"${route}"`
  const call = `{ ...options, method: "${verb}", path: ${address}${place ? `, ${place}` : ""} }`
  const resumes = query.some((parameter) => parameter.name === "after")
  const code = streams
    ? `(${parameters}): AsyncGenerator<StreamEvent, void> => streamEvents(transport, ${call}, ${resumes})`
    : `async (${parameters}): Promise<${paged ? "Body" : "Output"}${types}> => transport.${paged ? "body" : "data"}(${call})`
  return `/** ${operation.summary} */\n${name}: ${code},`
}

const groups = Object.values(Api.groups).map(({ identifier, endpoints, topLevel }) => {
  const methods = Object.values(endpoints).map((one) => method(identifier, one.identifier, one.method, one.path))
  return topLevel ? methods.join("\n") : `${identifier}: {\n${methods.join("\n")}\n},`
})

const input = `// Generated from sdk/src/protocol/api.ts. To update it, run: bun scripts/generate/client.ts
import { type StreamOptions, streamEvents } from "./stream.ts"
import { type CallOptions, path, type Transport } from "./transport.ts"
import type { Body, Input, Output, StreamEvent } from "./types.ts"

export const methodsOf = (transport: Transport) => ({
${groups.join("\n")}
})
`
const format = ["--bun", "run", "biome", "format", `--stdin-file-path=${target}`]
const source = execFileSync(process.execPath, format, { cwd: root, input, encoding: "utf8" })

if (!process.argv.includes("--check")) writeFileSync(join(root, target), source)
else if (readFileSync(join(root, target), "utf8") !== source) {
  console.error(`${target} is stale. Run: bun scripts/generate/client.ts`)
  process.exitCode = 1
}
