import { definePlugin } from "@tenon/sdk"

export default definePlugin({ name: "bash", description: "The bash tool." })
