// Makes a tool's input schema acceptable to every provider. An activated tool is in each later request, so one schema
// that a provider refuses would end the session. The server still checks the arguments against its own.

type Schema = Record<string, unknown>

export interface Adapted {
  readonly schema: Schema
  /** Parameters whose names providers refuse. */
  readonly renamed: readonly { readonly shown: string; readonly real: string }[]
  /** Set if the schema now allows more than the server does. */
  readonly change?: string
}

interface Shape {
  readonly properties: readonly (readonly [string, unknown])[]
  readonly required: readonly string[]
}

const MOST_BYTES = 100_000
const MOST_DEPTH = 8
const COMBINATORS = ["allOf", "anyOf", "oneOf"]
const NOT_AT_ROOT = [...COMBINATORS, "$ref", "$schema", "enum", "const", "not", "if", "then", "else"]
const LEGAL_PARAMETER = /^[\w.-]{1,64}$/

const isSchema = (value: unknown): value is Schema =>
  typeof value === "object" && value !== null && !Array.isArray(value)
const listOf = (value: unknown): readonly unknown[] => (Array.isArray(value) ? value : [])

function mend(_key: string, value: unknown): unknown {
  if (typeof value === "string") return value.toWellFormed()
  if (!isSchema(value)) return value
  const pairs = Object.entries(value).map(([key, inner]) => [key.toWellFormed(), inner])
  if ([value.type].flat().includes("array") && value.items === undefined) pairs.push(["items", {}])
  return Object.fromEntries(pairs)
}

const follow = (root: Schema, reference: string): unknown =>
  reference
    .split("/")
    .slice(1)
    .reduce<unknown>(
      (node, key) => (isSchema(node) ? node[key] : undefined),
      reference.startsWith("#") ? root : undefined,
    )

/** The parameters that a schema has in any of its forms. `undefined` if no form is an object. */
function shapeOf(schema: unknown, root: Schema, depth: number, seen: Set<unknown>): Shape | undefined {
  if (!isSchema(schema) || ![schema.type ?? "object"].flat().includes("object")) return undefined
  if (depth > MOST_DEPTH || seen.has(schema)) return { properties: [], required: [] }
  seen.add(schema)
  const inner = (one: unknown): Shape | undefined => shapeOf(one, root, depth + 1, seen)
  const own = {
    properties: Object.entries(isSchema(schema.properties) ? schema.properties : {}),
    required: listOf(schema.required).filter((name) => typeof name === "string"),
  }
  const referred = typeof schema.$ref === "string" ? [follow(root, schema.$ref)] : []
  const parts = [own, ...[...referred, ...listOf(schema.allOf)].map(inner)]
  for (const branches of [listOf(schema.anyOf), listOf(schema.oneOf)].filter(({ length }) => length > 0)) {
    const forms = branches.flatMap((branch) => inner(branch) ?? [])
    const required = forms[0]?.required.filter((name) => forms.every((form) => form.required.includes(name)))
    parts.push(required && { properties: forms.flatMap((form) => form.properties), required })
  }
  if (!parts.every((part) => part !== undefined)) return undefined
  return { properties: parts.flatMap((part) => part.properties), required: parts.flatMap((part) => part.required) }
}

/** Throws if the tool cannot be offered. */
export function adaptSchema(given: unknown): Adapted {
  const json = JSON.stringify(given ?? {})
  if (json.length > MOST_BYTES) throw new Error("its input schema is over 100 KB")
  const root: unknown = JSON.parse(json, mend)
  const shape = isSchema(root) ? shapeOf(root, root, 0, new Set()) : undefined
  if (!isSchema(root) || !shape) throw new Error("its input schema is not that of an object")

  const forms = Map.groupBy(shape.properties, ([name]) => name)
  const renamed = [...forms.keys()]
    .filter((name) => !LEGAL_PARAMETER.test(name))
    .map((real, index) => ({ real, shown: `${real.replace(/[^\w.-]/g, "_").slice(0, 56)}_${index + 1}` }))
  const shownName = (name: string): string => renamed.find(({ real }) => real === name)?.shown ?? name
  const properties = [...forms].map(([name, same]) => {
    const distinct = [...new Map(same.map(([, one]) => [JSON.stringify(one), isSchema(one) ? one : {}])).values()]
    return [shownName(name), distinct.length === 1 ? distinct[0] : { anyOf: distinct }]
  })
  const required = [...new Set(shape.required)].filter((name) => forms.has(name)).map(shownName)
  const combinator = COMBINATORS.find((keyword) => keyword in root)
  const kept = Object.entries(root).filter(([keyword]) => ![...NOT_AT_ROOT, "required"].includes(keyword))
  return {
    schema: {
      ...Object.fromEntries(kept),
      type: "object",
      properties: Object.fromEntries(properties),
      ...(required.length > 0 && { required }),
    },
    renamed,
    change: combinator && `its top-level ${combinator} became one object`,
  }
}
