import { definePlugin } from "@tenon/sdk"

export default definePlugin({ name: "permission-ledger", description: "Holds the permission requests that wait." })
