import { definePlugin } from "@tenon/sdk"

export default definePlugin({ name: "recall", description: "Searches a session's compacted history." })
