import { replay } from "@tenon/replay"
import { ModelError } from "@tenon/sdk"
import { scriptedModel } from "@tenon/testkit"
import { call, workspace } from "@tenon/testkit/support"
import * as fc from "fast-check"
import { expect, test } from "vitest"
import { recorder } from "./support.ts"

const turn = fc.record({
  sizes: fc.array(fc.integer({ min: 1, max: 5000 }), { maxLength: 6 }),
  fails: fc.boolean(),
  next: fc.constantFrom("", "", "undo", "compact", "reload", "profile minimal", "profile standard", "shell echo a"),
})

test("with no swap, any session gives the original's figures", async () => {
  const session = fc.asyncProperty(
    fc.array(turn, { minLength: 2, maxLength: 7 }),
    fc.constantFrom(0, 0.2, 0.4),
    fc.boolean(),
    async (turns, density, deferredTools) => {
      const ws = workspace({ "a.txt": "a" })
      const steps = []
      const model = scriptedModel(
        (request) => {
          const usage = { input: Math.round(JSON.stringify(request).length * density), output: density * 100 }
          const isSummary = request.toolChoice === "none" || request.tools.length === 0
          return { usage, ...(isSummary ? { text: "Earlier work." } : steps.shift()) }
        },
        { deferredTools },
      )
      const flags = { contextWindow: 8000, sandbox: "off" }
      const { host, id, say, command } = await recorder(ws, { plugins: [model], flags })
      for (const { sizes, fails, next } of turns) {
        const work = sizes.map((size) => ({
          reasoning: "r".repeat(size / 4),
          text: "t".repeat(size),
          ...(size % 5
            ? call("read", { path: "a.txt" })
            : call("capability_activate", { ids: ["tool:reload-context"] })),
        }))
        steps.push(...work, fails ? { error: new ModelError("fatal", "Down.") } : { text: "Done." })
        await say("Go.")
        if (next) await command(...next.split(/ (.*)/, 2))
      }
      await host.close()
      const report = await replay({ session: id, env: ws.env })
      expect(report).toMatchObject({ replay: report.original, estimated: false, permissions: { differences: [] } })
    },
  )
  await fc.assert(session, { seed: 8, numRuns: 15 })
})
