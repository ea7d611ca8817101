import { Api, PROTOCOL } from "@tenon/sdk/protocol"
import * as OpenApi from "effect/http-api/OpenApi"

/** The token and most errors are dealt with before a route is chosen, so the routes do not declare them. */
export function openApiDocument(): object {
  const document = OpenApi.fromApi(Api)
  const failure = {
    description: "An error",
    content: { "application/json": { schema: { $ref: "#/components/schemas/Error" } } },
  }
  const paths = Object.entries(document.paths).map(([path, operations]) => {
    const described = (["get", "post", "put", "patch", "delete"] as const).flatMap((method) => {
      const operation = operations[method]
      if (!operation) return []
      return [[method, { ...operation, security: undefined, responses: { ...operation.responses, default: failure } }]]
    })
    return [path, Object.fromEntries(described)]
  })
  return {
    ...document,
    info: { title: "Tenon", version: String(PROTOCOL) },
    paths: Object.fromEntries(paths),
    components: { ...document.components, securitySchemes: { token: { type: "http", scheme: "bearer" } } },
    security: [{ token: [] }],
  }
}
