// Lets the agent edit tests without asking, and keeps it away from migrations. A configured deny still wins.
import { definePlugin } from "tenon-agent/sdk"

export default definePlugin({
  name: "house-rules",
  hooks: {
    permission({ action, resources }) {
      if (action !== "edit") return undefined
      if (resources.some((path) => path.startsWith("migrations/"))) {
        return { effect: "deny", reason: "migrations are written by hand" }
      }
      return resources.every((path) => path.startsWith("test/")) ? "allow" : undefined
    },
  },
})
