import assert from "node:assert/strict"
import type { PermissionQuery } from "@tenon/sdk"
import { type Suite, suite } from "./harness.ts"

const PATHS = ["src/a.ts", ".env", ".", "/etc/hosts", ".git/config", "a b/[c]*.txt", "文件.md", "x".repeat(3000)]
const SAMPLES: Readonly<Record<string, readonly string[]>> = {
  read: PATHS,
  edit: PATHS,
  external: ["/etc/hosts", "/"],
  bash: ["ls", "npm test", "git status && rm -r ./tmp", "echo 'unclosed", "", "a $(b `c`) > d"],
  capability: ["skill:pdf-forms"],
  mcp: ["files/search"],
  "never-heard-of": ["anything"],
}
const QUERIES: readonly PermissionQuery[] = Object.entries(SAMPLES).flatMap(([action, all]) =>
  all.map((one) => ({ action, resources: [one] })),
)
const STRICTNESS = ["allow", "ask", "deny"]

export const permissionPolicySuite: Suite = suite("permissionPolicy", [
  {
    name: "decides any action and resource, outside a session too, and the same way twice",
    async run({ filler, context }) {
      for (const query of QUERIES) {
        const { effect } = await filler.evaluate(query, context)
        assert.ok(STRICTNESS.includes(effect), `${effect} is not an effect.`)
        assert.equal((await filler.evaluate(query, { ...context, session: undefined })).effect, effect)
      }
    },
  },
  {
    name: "holds several resources to the strictest of their decisions",
    async run({ filler, context }) {
      for (const [action, resources] of Object.entries(SAMPLES)) {
        const strictness = async (some: readonly string[]): Promise<number> =>
          STRICTNESS.indexOf((await filler.evaluate({ action, resources: some }, context)).effect)
        const strictest = Math.max(...(await Promise.all(resources.map((one) => strictness([one])))))
        assert.equal(await strictness(resources), strictest, action)
        assert.equal(await strictness(resources.toReversed()), strictest, action)
      }
    },
  },
  {
    name: "allows what it offered to save once that is granted, and still denies what it denied",
    async run({ filler, context }) {
      const before = await Promise.all(
        QUERIES.map(async (query) => ({ query, ...(await filler.evaluate(query, context)) })),
      )
      for (const { query, effect, save = [] } of before) {
        if (effect !== "ask" || save.length === 0) continue
        await filler.grant?.(save, context)
        assert.equal((await filler.evaluate(query, context)).effect, "allow", `${query.action} ${query.resources[0]}`)
      }
      for (const { query, effect } of before)
        if (effect === "deny") assert.equal((await filler.evaluate(query, context)).effect, "deny")
    },
  },
])
