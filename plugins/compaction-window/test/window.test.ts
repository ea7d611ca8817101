import commands from "@tenon/plugin-commands"
import { definePlugin, defineTool, estimateTokens, z } from "@tenon/sdk"
import { createMemoryStore, scriptedModel } from "@tenon/testkit"
import { call, dataOf, testAgent, workspace } from "@tenon/testkit/support"
import { expect, test } from "vitest"
import window from "../src/index.ts"

const step = defineTool({
  name: "step",
  description: "step",
  parameters: z.object({ id: z.string() }),
  effects: () => [],
  run: ({ id }) => ({ content: `Output of\n${id} `.padEnd(1000, "x"), isError: id === "bad" }),
})
const base = [commands, definePlugin({ name: "tools", tools: [step] })]
const steps = (count) => Array.from({ length: count }, (_, index) => call("step", { id: `n${index}` }))
const lastSummary = async (session) => dataOf(await session.events(), "compaction.completed").at(-1).summary

test("asks no model, and keeps the user's words and a line for each call", async () => {
  const model = scriptedModel([call("step", { id: "good" }), call("step", { id: "bad" }), "It\nfailed.", "ok"])
  const session = await (await testAgent(workspace(), { plugins: [model, window, ...base] })).session()
  await session.run("Do  it\nwell.")
  await session.run("Next.")
  await session.command("compact")
  expect(model.requests).toHaveLength(4)
  const summary = await lastSummary(session)
  expect(summary).toContain("<user>\nDo  it\nwell.\n</user>")
  expect(summary.match(/^- .*/gm).map((line) => line.replace(/ x+\.\.\.$/, ""))).toEqual([
    '- step {"id":"good"} -> ok: Output of good',
    '- step {"id":"bad"} -> failed: Output of bad',
    "- You said: It failed.",
  ])
})

test("over many compactions it keeps the request and the latest calls, within its budget", async () => {
  const sizes = []
  const compact = async (input, context) => {
    const result = await window.slots.compactor.compact(input, context)
    sizes.push(estimateTokens(result.summary) / input.summaryTokens)
    return result
  }
  const plugins = [
    scriptedModel([...steps(120), "done"]),
    { name: "watched", slots: { compactor: { compact } } },
    ...base,
  ]
  const session = await (await testAgent(workspace(), { plugins, contextWindow: 8000 })).session()
  await session.run("The task.")
  const summary = await lastSummary(session)
  expect(summary).toContain("The task.")
  const numbers = summary.match(/(?<="n)\d+/g).map(Number)
  expect(numbers).toEqual(numbers.map((_, index) => numbers[0] + index))
  expect(numbers.at(-1)).toBeGreaterThan(95)
  expect(Math.max(...sizes)).toBeGreaterThan(0.9)
  expect(Math.max(...sizes)).toBeLessThanOrEqual(1)
})

test("takes over from another compactor without losing its summary", async () => {
  const place = workspace()
  const shared = [scriptedModel(() => "ok"), { name: "store", slots: { sessionStore: createMemoryStore() } }, ...base]
  const other = {
    name: "other",
    slots: { compactor: { compact: () => ({ summary: "We chose SQLite.", keepFrom: 1, details: 7 }) } },
  }
  let session = { id: undefined }
  for (const compactor of [other, window, window]) {
    const agent = await testAgent(place, { plugins: [compactor, ...shared] })
    session = await agent.session({ id: session.id })
    await session.run("Go on.")
    await session.command("compact")
  }
  expect((await lastSummary(session)).match(/We chose SQLite/g)).toHaveLength(1)
})
