import { definePlugin } from "@tenon/sdk"

export default definePlugin({ name: "anthropic", description: "The Anthropic provider." })
