// What a session does after a crash or a failed append between two particular events.
import { definePlugin, defineTool, TenonError, z } from "@tenon/sdk"
import { createMemoryStore, scriptedModel } from "@tenon/testkit"
import { askAll, call, dataOf, resultsOf, testAgent, workspace } from "@tenon/testkit/support"
import { expect, test } from "vitest"

/** `open(refuses)` gives the one session in a new agent, whose store refuses the events that pass that test. */
function setUp(script) {
  const [place, store, model, runs] = [workspace(), createMemoryStore(), scriptedModel(script), []]
  const tool = (name, more) => defineTool({ name, description: name, parameters: z.object({}), ...more })
  const run = async (_args, { session }) => (await session.spawn({ prompt: "Help." })).text
  const tools = [
    tool("mark", { run: () => `${runs.push("mark")}` }),
    tool("delegate", { resumable: true, effects: () => [], run }),
  ]
  const commands = [{ name: "wipe", description: "", when: "idle", run: () => `${runs.push("wipe")}` }]
  const known = {}
  async function open(refuses = (_event) => false, options = {}) {
    const openWriter = async (...args) => {
      const writer = await store.open(...args)
      const append = (events) => {
        if (events.some(refuses)) throw new TenonError("storage", "The disk is full.")
        return writer.append(events)
      }
      return { ...writer, append }
    }
    const own = definePlugin({ name: "own", tools, commands, slots: { sessionStore: { ...store, open: openWriter } } })
    const agent = await testAgent(place, { plugins: [model, askAll, own], onAsk: "park", ...options })
    const session = await agent.session(known)
    known.id = session.id
    return session
  }
  return { open, model, runs }
}

/** To the log, a store that takes nothing more is a process that died. */
function diesAt(fatal) {
  let dead = false
  return ({ type }) => {
    dead ||= type === fatal
    return dead
  }
}

test("an answer that was stored just before a crash is the resumed turn's answer, in a subagent too", async () => {
  const { open, model } = setUp([call("delegate"), "The helper's answer.", "The answer."])
  await (await open(diesAt("turn.finished"))).run("go")
  const isRoot = ({ session }) => session === model.requests[0].session
  await (await open((event) => isRoot(event) && event.type === "turn.finished")).resume()
  expect(resultsOf(model.requests[2])).toEqual(["The helper's answer."])
  expect(await (await open()).resume()).toEqual({ reason: "done", text: "The answer." })
})

test("a call that the user rejected just before a crash stays rejected, even with --yes", async () => {
  const { open, model, runs } = setUp([call("mark"), "Fine."])
  await (await open()).run("go")
  await (await open(diesAt("tool.finished"))).resume({ reply: "reject", message: "Not that." })
  await (await open(undefined, { yes: true })).resume()
  expect(runs).toEqual([])
  expect(resultsOf(model.requests[1])).toEqual([expect.stringContaining("Not that.")])
})

test("a command that a dead process had queued is dropped, with a notice", async () => {
  const { open, runs } = setUp([])
  await (await open(diesAt("command.started"))).command("wipe")
  const session = await open()
  await session.command("wipe")
  expect(runs).toEqual(["wipe"])
  expect(dataOf(await session.events(), "notice")).toMatchObject([{ message: expect.stringContaining("/wipe") }])
})

test("a subagent's cost is counted once, though its call is resumed", async () => {
  const { open } = setUp([call("delegate"), "Helped.", "Done."])
  await (await open(diesAt("tool.finished"))).run("go")
  const session = await open()
  await session.resume()
  expect(dataOf(await session.events(), "usage.recorded")).toHaveLength(1)
})

test.each(["user.message", "assistant.message"])(
  "a turn stops if %s cannot be stored, and resumes later",
  async (type) => {
    const { open } = setUp(() => "Done.")
    let refusals = 0
    const full = await open((event) => event.type === type && ++refusals < 5)
    expect(await full.run("go")).toMatchObject({ reason: "failed", error: { code: "storage" } })
    expect(refusals).toBe(1)
    expect(await (await open()).resume()).toEqual({ reason: "done", text: "Done." })
  },
)
