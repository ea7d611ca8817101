// A policy with no rules: read the project but not its dotfiles, never leave it, and ask about the rest.
import { definePlugin } from "tenon-agent/sdk"

export default definePlugin({
  name: "stay-inside",
  slots: {
    permissionPolicy: {
      evaluate({ action, resources }) {
        if (action === "external" || action === "unsandboxed") return { effect: "deny", reason: "stay in the project" }
        const hidden = resources.some((path) => /(^|\/)\.[^/]/.test(path))
        if (action === "capability" || (action === "read" && !hidden)) return { effect: "allow" }
        return { effect: "ask", protected: action === "edit" && hidden }
      },
    },
  },
})
