import type { Context } from "@tenon/sdk"
import type { FileJudge } from "../files.ts"
import { builtIn, type Finding, type Rulebook } from "../rulebook.ts"

export async function judgeCommand(
  action: "bash" | "unsandboxed",
  command: string,
  { book }: { book: Rulebook; files: FileJudge; context: Context },
): Promise<Finding[]> {
  const decision =
    book.decide(action, ({ rule, universal, text }) =>
      rule.effect === "allow" ? universal && (action === "bash" || rule.action === action) : text(command) || "maybe",
    ) ?? builtIn(action, "*", "ask", "commands need approval")
  if (decision.effect !== "ask") return [decision]
  return [{ ...decision, save: [{ action, resource: command }], protected: action === "unsandboxed" }]
}
