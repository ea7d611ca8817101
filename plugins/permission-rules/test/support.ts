import { definePlugin } from "@tenon/sdk"
import { scriptedModel } from "@tenon/testkit"
import { testAgent } from "@tenon/testkit/support"
import rules from "../src/index.ts"

const rule = (effect) => (action, resource, more) => ({ action, resource, effect, ...more })
export const [allow, ask, deny] = ["allow", "ask", "deny"].map(rule)

/** An agent with the policy, and a session's context through which to question it. */
export async function policyIn(space, permissions = [], { plugins = [], ...options } = {}) {
  const seen = Promise.withResolvers()
  const probe = definePlugin({ name: "probe", hooks: { turnStart: seen.resolve } })
  const stack = [rules, probe, scriptedModel(() => "ok"), ...plugins]
  const agent = await testAgent(space, { plugins: stack, model: "scripted/model", permissions, ...options })
  await agent.run("hello")
  const context = await seen.promise
  const check = (action, resource) => context.permissions.check({ action, resource })
  const effect = async (action, resource) => (await check(action, resource)).effect
  return {
    agent,
    context,
    check,
    effect,
    /** The resources whose effect is not the expected one. */
    async others(expected, action, resources) {
      const wrong = []
      for (const resource of resources) {
        const decision = await check(action, resource)
        if (decision.effect !== expected) wrong.push(`${resource} => ${decision.effect}: ${decision.reason}`)
      }
      return wrong
    },
    async always(action, resource) {
      const { save } = await check(action, resource)
      await context.slots.permissionPolicy.grant(save, context)
      return save.map((grant) => `${grant.action} ${grant.resource}`)
    },
    async cli(name, args, flags = {}) {
      const lines = []
      await rules.cli.find((one) => one.name === name).run({ args, flags, print: (line) => lines.push(line) }, context)
      return lines.join("\n")
    },
  }
}
