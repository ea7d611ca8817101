import { definePlugin } from "@tenon/sdk"

export default definePlugin({ name: "sandbox-bubblewrap", description: "Runs commands in bubblewrap." })
