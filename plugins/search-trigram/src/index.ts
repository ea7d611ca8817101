import { definePlugin } from "@tenon/sdk"
import { trigramSearcher } from "./searcher.ts"

export default definePlugin({
  name: "search-trigram",
  description: "Typo-tolerant capability search.",
  slots: { capabilityIndex: { build: trigramSearcher } },
})
