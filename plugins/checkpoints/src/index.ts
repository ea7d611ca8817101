import { definePlugin } from "@tenon/sdk"

export default definePlugin({ name: "checkpoints", description: "The /undo command." })
