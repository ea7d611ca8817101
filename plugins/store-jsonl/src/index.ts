import { definePlugin } from "@tenon/sdk"

export default definePlugin({ name: "store-jsonl", description: "Stores each session as a file of JSON lines." })
