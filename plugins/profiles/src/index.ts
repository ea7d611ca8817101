import { definePlugin } from "@tenon/sdk"

export default definePlugin({ name: "profiles", description: "The built-in profiles." })
