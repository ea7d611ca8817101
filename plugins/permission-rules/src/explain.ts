// `tenon policy check`.
import { type Access, type Context, fileEffects, jsonLine, resolvePath, TenonError } from "@tenon/sdk"
import { actionHint } from "./diagnose.ts"
import { describeRule, rankOf } from "./rulebook.ts"

function accessesOf(action: string, resource: string, context: Context): Access[] {
  if (action === "read" || action === "edit") return fileEffects(action, resource, context).reverse()
  return [{ action, resource: action === "external" ? resolvePath(resource, context) : resource }]
}

export async function explain(args: readonly string[], json: boolean, context: Context): Promise<string[]> {
  const [verb, action, ...words] = args
  if (verb !== "check" || !action || words.length === 0) {
    throw new TenonError(
      "invalid",
      'Use "tenon policy check ACTION RESOURCE", such as: tenon policy check bash "git push"',
    )
  }
  const checks = await Promise.all(
    accessesOf(action, words.join(" "), context).map(async (access) => {
      const { effect, ...decision } = await context.permissions.check(access)
      return { effect, action: access.action, resource: access.resource, ...decision }
    }),
  )
  const verdict = checks.reduce((best, next) => (rankOf(next) > rankOf(best) ? next : best))
  if (json) return [jsonLine(checks.length > 1 ? { ...verdict, checks } : verdict)]
  const hint = actionHint(action)
  return [verdict, ...checks.filter((check) => check !== verdict)]
    .flatMap((check) => [
      `${check === verdict ? "" : "also "}${check.effect}: ${check.action} ${check.resource}`,
      ...(check.reason ? [`  why     ${check.reason}`] : []),
      ...(check.rule ? [`  rule    ${describeRule(check.rule)}`] : []),
      ...(check.beat ?? []).map((rule) => `  beat    ${describeRule(rule)}`),
      ...(check.protected && check.effect === "ask"
        ? ["  note    protected: --yes and wildcards do not allow it"]
        : []),
      ...(check.save ?? []).map((grant) => `  always  would save ${grant.action} ${grant.resource}`),
    ])
    .concat(hint ? [`  note    no built-in tool asks for "${action}". ${hint}`] : [])
}
