import { definePlugin } from "@tenon/sdk"

export default definePlugin({ name: "compatible", description: "The provider for Chat Completions servers." })
