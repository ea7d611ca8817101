import type { Command } from "@tenon/sdk"
import { list } from "./layout.ts"

/** One long usage must not push every description off a narrow terminal. */
const WIDEST_USAGE = 24

export const infoCommands: readonly Command[] = [
  {
    name: "help",
    description: "List the commands",
    run: (_, { registry }) =>
      list(
        registry.commands
          .toSorted((a, b) => (a.name < b.name ? -1 : 1))
          .map(({ name, usage, description }) => [`/${name}${usage ? ` ${usage}` : ""}`, description]),
        WIDEST_USAGE,
      ),
  },
  {
    name: "plugins",
    description: "List the plugins, and which one fills each slot",
    run(_, { registry }) {
      const slots = registry.slots.map(({ slot, plugin = "(empty)", replaced }) => {
        return [`  ${slot}`, replaced.length > 0 ? `${plugin}, in place of ${replaced.join(", ")}` : plugin] as const
      })
      const plugins = registry.plugins.map(({ name, description, origin }) => {
        return [`  ${name}`, [description, origin && `(${origin})`].filter(Boolean).join(" ")] as const
      })
      return `Slots\n${list(slots)}\n\nPlugins\n${list(plugins)}`
    },
  },
  { name: "quit", description: "Leave Tenon", run: () => ({ text: "", quit: true }) },
]
