import { type CapabilityEntry, type Command, type SessionContext, TenonError } from "@tenon/sdk"
import type { Shelf } from "./scan.ts"

const MOST_SHOWN = 30

function listing(entries: readonly CapabilityEntry[]): string {
  if (entries.length === 0) return "There are no skills. Add one as .agents/skills/NAME/SKILL.md, then run /reload."
  const more = entries.length > MOST_SHOWN ? `, and ${entries.length - MOST_SHOWN} more (see tenon search)` : ""
  return `The skills are: ${entries.slice(0, MOST_SHOWN).map(nameOf).join(", ")}${more}.`
}

const nameOf = ({ id }: CapabilityEntry): string => id.slice("skill:".length)

export function skillCommand(shelf: () => Promise<Shelf>): Command {
  const offered = async ({ capabilities }: SessionContext): Promise<CapabilityEntry[]> => {
    const visible = new Set((await capabilities.list()).map(({ id }) => id))
    return (await shelf()).entries.filter(({ id, userOnly }) => userOnly || visible.has(id))
  }
  return {
    name: "skill",
    description: "Activate a skill, and optionally send a prompt",
    usage: "NAME [prompt]",
    when: "round",
    choices: async (context) =>
      (await offered(context)).map((entry) => ({ value: nameOf(entry), description: entry.description })),
    async run(args, context) {
      const [, name = "", prompt = ""] = /^(?:skill:)?(\S*)\s*(.*)$/s.exec(args.trim()) ?? []
      if (name === "") return listing(await offered(context))
      const { skills, entries } = await shelf()
      const id =
        (skills.get(`skill:${name.toLowerCase()}`)?.entry ?? entries.find(({ aliases }) => aliases?.includes(name)))
          ?.id ?? context.session.activated.find((active) => active === `skill:${name}`)
      if (!id) throw new TenonError("not_found", `No skill "${name}". ${listing(await offered(context))}`)
      const { already } = await context.capabilities.activate(id)
      if (prompt) await context.session.send(prompt, { delivery: "steer" })
      return already ? `${id} is already active.` : `Activated ${id}.`
    },
  }
}
