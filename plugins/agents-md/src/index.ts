import { definePlugin } from "@tenon/sdk"

export default definePlugin({ name: "agents-md", description: "Loads AGENTS.md files." })
