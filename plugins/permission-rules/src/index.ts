import { definePlugin } from "@tenon/sdk"

export default definePlugin({ name: "permission-rules", description: "The rule-based permission policy." })
