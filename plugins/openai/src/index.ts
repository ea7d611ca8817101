import { definePlugin } from "@tenon/sdk"

export default definePlugin({ name: "openai", description: "The OpenAI and Azure providers." })
