import { definePlugin } from "@tenon/sdk"

export default definePlugin({ name: "commands", description: "The everyday slash commands." })
