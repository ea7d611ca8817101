import { definePlugin } from "@tenon/sdk"

export default definePlugin({ name: "subagents", description: "The task tool." })
