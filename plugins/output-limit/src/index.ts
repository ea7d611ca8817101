import { definePlugin } from "@tenon/sdk"

export default definePlugin({ name: "output-limit", description: "Moves the excess of a long tool result to a file." })
