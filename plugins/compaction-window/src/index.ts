import { definePlugin } from "@tenon/sdk"

export default definePlugin({ name: "compaction-window", description: "Compacts with no model." })
