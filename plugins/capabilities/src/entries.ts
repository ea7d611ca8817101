import { type CapabilityEntry, type Context, TenonError } from "@tenon/sdk"

export const DEFAULT_HITS = 5

/** The text on one line, within `limit` characters. */
export function brief(text: string, limit: number): string {
  const line = text
    .slice(0, limit * 4)
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
  return line.length <= limit ? line : `${line.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, "")}…`
}

export const kindOf = (id: string): string => id.slice(0, Math.max(0, id.indexOf(":")))
export const withoutKind = (id: string): string => id.slice(id.indexOf(":") + 1)

/** The id that is meant by an id, a bare name or an alias. What matches nothing is left for the broker to refuse. */
export async function resolveId(given: string, { capabilities, session }: Context): Promise<string> {
  const text = given.trim()
  if (session?.activated.includes(text)) return text
  const entries = await capabilities.list()
  if (entries.some(({ id }) => id === text)) return text
  const wanted = text.toLowerCase()
  const isMeant = ({ id, name, aliases = [] }: CapabilityEntry): boolean =>
    [withoutKind(id), name, ...aliases].some((one) =>
      [one, `${kindOf(id)}:${one}`].some((form) => form.toLowerCase() === wanted),
    )
  const active = (session?.activated ?? []).filter((id) => withoutKind(id) === text)
  const ids = [...new Set([...active, ...entries.filter(isMeant).map(({ id }) => id)])]
  if (ids.length > 1)
    throw new TenonError("invalid", `"${text}" could be ${ids.slice(0, 10).join(" or ")}. Give the id.`)
  return ids[0] ?? text
}
