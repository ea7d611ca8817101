import { definePlugin } from "@tenon/sdk"

export default definePlugin({
  name: "capabilities",
  description: "The tools that find, activate and read capabilities.",
})
