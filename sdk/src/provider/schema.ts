import { isRecord } from "./failure.ts"

type Schema = Readonly<Record<string, unknown>>

const schemasIn = (list: unknown): Schema[] => (Array.isArray(list) ? list.filter(isRecord) : [])
const requiredBy = ({ required }: Schema): unknown[] => (Array.isArray(required) ? required : [])

function dereferenced(schema: Schema, root: Schema): Schema {
  const { $ref, ...own } = schema
  if (typeof $ref !== "string" || !$ref.startsWith("#/")) return schema
  const target = $ref
    .split("/")
    .slice(1)
    .reduce<unknown>((holder, key) => (isRecord(holder) ? holder[key] : undefined), root)
  return isRecord(target) ? { ...target, ...own } : schema
}

/** Providers refuse a union at a schema's root, so its branches are merged. The tool still checks its own arguments. */
export function objectSchema(given: Schema): Schema {
  const { $schema: _dialect, oneOf, anyOf, allOf, ...root } = dereferenced(given, given)
  const branches = (...lists: unknown[]): Schema[] =>
    lists.flatMap(schemasIn).map((branch) => dereferenced(branch, given))
  const [choices, parts] = [branches(oneOf, anyOf), [root, ...branches(allOf)]]
  if (choices.length + parts.length === 1) return { ...root, type: "object", properties: root.properties ?? {} }
  const forms = new Map<string, Map<string, unknown>>()
  for (const { properties } of [...parts, ...choices]) {
    for (const [name, form] of Object.entries(isRecord(properties) ? properties : {})) {
      forms.set(name, (forms.get(name) ?? new Map()).set(JSON.stringify(form), form))
    }
  }
  const properties = [...forms].map(([name, distinct]) => {
    const all = [...distinct.values()]
    return [name, all.length === 1 ? all[0] : { anyOf: all }]
  })
  const inEveryChoice = choices
    .flatMap(requiredBy)
    .filter((name) => choices.every((choice) => requiredBy(choice).includes(name)))
  const required = [...new Set([...parts.flatMap(requiredBy), ...inEveryChoice])]
  return { ...root, type: "object", properties: Object.fromEntries(properties), required }
}
