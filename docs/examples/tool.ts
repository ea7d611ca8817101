// tenon --plugin ./tool.ts
import { readFile } from "node:fs/promises"
import { definePlugin, defineTool, fileEffects, resolvePath, z } from "tenon-agent/sdk"

export default definePlugin({
  name: "word-count",
  tools: [
    defineTool({
      name: "count_words",
      description: "Count the words in a file.",
      parameters: z.object({ path: z.string() }),
      readOnly: true,
      // The user's rules for reading files now hold for this tool too.
      effects: ({ path }, context) => fileEffects("read", path, context),
      async run({ path }, context) {
        const text = await readFile(resolvePath(path, context), { encoding: "utf8", signal: context.signal })
        return `${text.match(/\S+/g)?.length ?? 0} words`
      },
    }),
  ],
})
