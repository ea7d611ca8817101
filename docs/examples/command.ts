// Adds /explain to every host. The model can find it by search too, as the tool explain_topic.
import { definePlugin, z } from "tenon-agent/sdk"

export default definePlugin({
  name: "explain",
  options: z.object({ audience: z.string().default("a new colleague") }),
  setup: ({ options }) => ({
    commands: [
      {
        name: "explain",
        usage: "TOPIC",
        description: "Explain a part of this project.",
        model: { name: "explain_topic", effects: [] },
        async run(topic, { session }) {
          if (topic === "") return { text: "Name a topic: /explain TOPIC", isError: true }
          await session.send(`Explain ${topic} to ${options.audience}. Read the code first, and change nothing.`)
          return `Asking about ${topic}.`
        },
      },
    ],
  }),
})
