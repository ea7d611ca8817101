import { stack as headless } from "@tenon/headless/stack"
import type { Stack } from "@tenon/loader"

export const stack: Stack = [...headless, "permission-ledger", "questions"]
