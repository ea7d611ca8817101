import assert from "node:assert/strict"
import { type Compactor, defineTool, type EventData, isEvent, type StackEntry, z } from "@tenon/sdk"
import { scriptedModel } from "../scripted-model.ts"
import { type Bench, type Case, type Suite, suite } from "./harness.ts"

/** A model that makes `rounds` calls, each of which returns `line` a hundred times. To a compactor it gives a summary. */
function working(rounds: number, line: string, callsAtOnce = 1): readonly StackEntry[] {
  let round = 0
  const fetch = defineTool({
    name: "fetch",
    description: "Fetches.",
    parameters: z.object({}),
    effects: () => [],
    run: () => line.repeat(100),
  })
  const model = scriptedModel(({ tools, toolChoice }) => {
    if (tools.length === 0 || toolChoice === "none") return "Goal: fetch. Progress: fetched a lot. Next: fetch more."
    return round++ < rounds ? { calls: Array.from({ length: callsAtOnce }, () => ({ name: "fetch" })) } : "Done."
  })
  return [model, { name: "suite-tools", tools: [fetch] }]
}

async function compactions({ context }: Bench<Compactor>): Promise<EventData<"compaction.completed">[]> {
  const events = await context.session.events()
  assert.equal(events.find((event) => isEvent(event, "compaction.failed"))?.data.error.message, undefined)
  return events.flatMap((event) => (isEvent(event, "compaction.completed") ? [event.data] : []))
}

async function prompt({ host, context }: Bench<Compactor>, text: string): Promise<void> {
  assert.equal((await (await host.prompt(context.session.id, { text })).outcome)?.error?.message, undefined)
}

const longSession = (
  name: string,
  contextWindow: number,
  plugins: () => readonly StackEntry[],
  prompts = 1,
): Case<Compactor> => ({
  name: `keeps ${name} within a window of ${contextWindow}`,
  config: { contextWindow },
  plugins,
  async run(bench) {
    for (let turn = 1; turn <= prompts; turn++)
      await prompt(bench, `Request ${turn}. ${"Please fetch it all. ".repeat(40)}`)
    const done = await compactions(bench)
    assert.ok(done.length >= 2, "The session should have been compacted again and again.")
    for (const { stillOver, tokensAfter } of done) assert.ok(!stillOver, `A compaction left ${tokensAfter} tokens.`)
  },
})

const ENGLISH = "A line of ordinary output.\n"

export const compactorSuite: Suite = suite("compactor", [
  longSession("one long turn", 8000, () => working(60, ENGLISH)),
  longSession("one long turn", 32_000, () => working(120, ENGLISH)),
  longSession("many short turns", 8000, () => working(0, ENGLISH), 80),
  longSession("rounds of several calls", 16_000, () => working(20, ENGLISH, 4)),
  longSession("Chinese text and emoji", 8000, () => working(40, "压缩历史😀\n")),
  {
    name: "compacts on request, with two groups or with an earlier summary",
    plugins: () => [
      ...working(0, ENGLISH),
      {
        name: "suite-commands",
        commands: [
          {
            name: "shrink",
            description: "",
            when: "idle",
            run: async (focus, { session }) => void (await session.compact(focus)),
          },
        ],
      },
    ],
    async run(bench) {
      for (const focus of ["", "the tests"]) {
        await prompt(bench, "Hello.")
        const { text, isError } = await (await bench.host.command(bench.context.session.id, "shrink", focus)).result
        assert.ok(!isError, text)
      }
      assert.equal((await compactions(bench)).length, 2)
    },
  },
])
