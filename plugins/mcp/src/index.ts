import { definePlugin } from "@tenon/sdk"

export default definePlugin({ name: "mcp", description: "Tools from MCP servers." })
