import { definePlugin } from "@tenon/sdk"

export default definePlugin({ name: "skills", description: "Agent Skills." })
