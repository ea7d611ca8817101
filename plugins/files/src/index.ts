import { definePlugin } from "@tenon/sdk"

export default definePlugin({ name: "files", description: "The tools read, write and edit." })
