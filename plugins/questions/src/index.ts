import { definePlugin } from "@tenon/sdk"

export default definePlugin({ name: "questions", description: "Questionnaires and the ask_user tool." })
