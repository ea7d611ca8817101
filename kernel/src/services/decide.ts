// One decision from the policy, the hooks and the session's mode.
import type { PermissionEffect } from "../contracts/config.ts"
import type { Context } from "../contracts/context.ts"
import type { Access } from "../contracts/plugin.ts"
import type { Decision, PermissionQuery } from "../contracts/slots.ts"
import { Halt, messageOf, TenonError } from "../errors.ts"
import { abortable } from "../signals.ts"
import { type Frame, makeContext } from "./context.ts"

const EFFECTS: readonly PermissionEffect[] = ["allow", "ask", "deny"]

const WAIVERS = {
  yes: Object.freeze({ effect: "allow", reason: "--yes" }),
  edits: Object.freeze({ effect: "allow", reason: "edits are accepted" }),
} satisfies Record<string, Decision>

/** Whether it is an ask that the session's mode turned into an allow. */
export const isWaiver = (decision: Decision): boolean => decision === WAIVERS.yes || decision === WAIVERS.edits

export function queryOf({ action, resource, resources = [] }: Access): PermissionQuery {
  const all = resource === undefined ? resources : [resource, ...resources]
  if (typeof action !== "string" || all.length === 0 || all.some((one) => typeof one !== "string")) {
    throw new TenonError("plugin", 'An effect needs an "action" and a "resource" (or "resources"), all strings.')
  }
  return { action, resources: all }
}

/** Makes a function that decides many times in one frame, as a search over all capabilities does. It fails closed. */
export function decider(frame: Frame): (access: Access) => Promise<Decision> {
  const { instance, log } = frame
  const policy = instance.slots.permissionPolicy
  const contexts = new Map<string, Context>()
  const guarded = async (plugin: string, run: (context: Context) => Promise<Decision>): Promise<Decision> => {
    const context = contexts.get(plugin) ?? makeContext(frame, plugin)
    contexts.set(plugin, context)
    try {
      const decision = await run(context)
      if (typeof decision !== "object" || !decision) throw new Error("evaluate() must return { effect }")
      if (!EFFECTS.includes(decision.effect)) throw new Error(`"${decision.effect}" is not allow, ask or deny`)
      return decision
    } catch (error) {
      if (error instanceof Halt) throw error
      return { effect: "deny", reason: `plugin "${plugin}" failed to decide: ${messageOf(error)}` }
    }
  }
  const hooks = instance.catalog.contributions.filter(({ value }) => value.hooks?.permission)

  return async (access) => {
    const query = queryOf(access)
    if (!policy) return { effect: "deny", reason: "the stack has no permission policy" }
    const base = await guarded(instance.fillerOf("permissionPolicy"), async (context) =>
      policy.evaluate(query, context),
    )
    const isProtected = base.protected === true || access.protected === true
    let decision = base
    for (const { plugin, value } of hooks) {
      if (decision.effect === "deny" && !decision.overridable) break
      const before = decision
      decision = await guarded(plugin, async (context) => {
        const answer = await value.hooks?.permission?.({ ...query, decision: before }, context)
        if (!answer) return before
        const { effect, reason = `plugin "${plugin}" says so` } =
          typeof answer === "string" ? { effect: answer } : answer
        if (effect === before.effect || (effect === "allow" && isProtected && base.effect !== "allow")) return before
        return { effect, reason, save: base.save, overridable: true }
      })
    }
    if (decision.effect !== "ask") return decision
    if (isProtected) return { ...decision, protected: true }
    const mode = log ? instance.core.modeOf(log.state) : instance.core.options.mode
    const waived = mode === "yes" || (mode === "accept-edits" && query.action === "edit")
    return waived ? WAIVERS[mode === "yes" ? "yes" : "edits"] : decision
  }
}

export const decide = (frame: Frame, access: Access): Promise<Decision> =>
  abortable(decider(frame)(access), frame.signal)
