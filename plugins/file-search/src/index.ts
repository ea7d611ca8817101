import { definePlugin } from "@tenon/sdk"

export default definePlugin({ name: "file-search", description: "The tools grep and glob." })
