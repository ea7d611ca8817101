import { definePlugin } from "@tenon/sdk"

export default definePlugin({ name: "search-trigram", description: "Typo-tolerant capability search." })
