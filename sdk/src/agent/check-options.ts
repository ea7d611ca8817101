// Programs in JavaScript, and those that Bun runs, have no type check, and a misspelt `permissions` would drop every deny.
import { keysOf, TenonError } from "@tenon/kernel"
import * as S from "effect/Schema"
import { ConfigFile } from "../config/schema.ts"
import { fieldOf } from "../support/fields.ts"

const maybe = S.optionalKey
const { $schema: _, plugins: __, disable: ___, ...shared } = ConfigFile.fields
const rule = shared.permissions.schema.value.fields

const Options = S.Struct({
  ...shared,
  permissions: maybe(
    S.Array(S.Struct({ ...rule, layer: maybe(S.Literals(["user", "project"])), source: maybe(S.String) })),
  ),
  plugins: S.Array(S.Unknown),
  env: maybe(S.Unknown),
  directory: maybe(S.String),
  home: maybe(S.String),
  yes: maybe(S.Boolean),
  onAsk: maybe(S.Literals(["deny", "park", "wait"])),
})

/** In a program, a key that is undefined means one that is left out. */
function withoutUndefined(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutUndefined)
  if (typeof value !== "object" || value === null) return value
  const given = Object.entries(value).filter(([, inner]) => inner !== undefined)
  return Object.fromEntries(given.map(([key, inner]) => [key, withoutUndefined(inner)]))
}

export async function checkOptions(options: { readonly plugins?: unknown } | undefined): Promise<void> {
  // The kernel checks each plugin, and names it.
  const plugins = Array.isArray(options?.plugins) ? [] : options?.plugins
  const schema = S.toStandardSchemaV1(Options, { parseOptions: { errors: "all", onExcessProperty: "error" } })
  const { issues = [] } = await schema["~standard"].validate(withoutUndefined({ ...options, plugins, env: undefined }))
  const problems = issues.map(({ path, message }) => {
    const steps = keysOf(path)
    const isUnknown = steps.length === 1 && !Object.hasOwn(Options.fields, steps[0] ?? "")
    const why = isUnknown ? `No such option. There are: ${Object.keys(Options.fields).sort().join(", ")}` : message
    return `createAgent: ${fieldOf(steps)}: ${why}.`
  })
  if (problems.length > 0) throw new TenonError("config", problems.join("\n"))
}
