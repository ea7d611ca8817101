import { stack as headless } from "@tenon/headless/stack"
import type { Stack } from "@tenon/loader"

/** Someone can answer here, so requests and questionnaires wait. */
export const stack: Stack = [...headless, "permission-ledger", "questions"]
