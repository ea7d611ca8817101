// A compactor with no model: it keeps a running list of what was asked and what was answered.
import { clipTokens, definePlugin, textOf } from "tenon-agent/sdk"

export default definePlugin({
  name: "minutes",
  slots: {
    compactor: {
      compact({ groups, keepFrom, previous, summaryTokens }) {
        const lines = groups
          .slice(0, keepFrom)
          .flatMap(({ messages }) => messages)
          .filter(({ role, content }) => role !== "tool" && textOf(content) !== "")
          .map(({ role, content }) => `${role}: ${clipTokens(textOf(content), 100)}`)
        const minutes = [previous?.summary ?? "Minutes so far:", ...lines].join("\n")
        return { summary: clipTokens(minutes, summaryTokens), keepFrom }
      },
    },
  },
})
