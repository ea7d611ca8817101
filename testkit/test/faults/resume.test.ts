import { readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import store from "@tenon/plugin-store-jsonl"
import subagents from "@tenon/plugin-subagents"
import { textOf } from "@tenon/sdk"
import { scriptedModel } from "@tenon/testkit"
import { expect, test } from "vitest"
import { runTenon } from "../cli.ts"
import { CLAUDE, mockServer } from "../providers/support.ts"
import { call, testAgent, workspace, writeFiles } from "../support.ts"

test("an answer that was stored just before a crash is printed on resume, with no new request", async () => {
  const place = workspace()
  const { env, requests } = await mockServer(["The answer."])
  await runTenon(place, ["run", "--model", CLAUDE, "Ask."], { env })
  const folder = join(place.home, "sessions")
  const log = join(folder, readdirSync(folder)[0])
  writeFileSync(log, readFileSync(log, "utf8").replace(/.*"turn\.finished".*\n/, ""))
  expect(await runTenon(place, ["run", "--continue"], { env })).toMatchObject({ code: 0, stdout: "The answer.\n" })
  expect(requests).toHaveLength(1)
})

test.each([
  ["half a character in an input's id", "input.queued", (data) => ({ ...data, id: "\ud83d" })],
  ["a stop reason that every object has", "assistant.message", (data) => ({ ...data, stop: "constructor" })],
  ["itself as its subagent", "session.spawned", (data, session) => ({ ...data, session })],
  ["itself as its parent", "session.created", (data, parent) => ({ ...data, parent })],
])("a log with %s goes on", async (_name, type, change) => {
  const place = workspace()
  const model = scriptedModel(({ messages }) =>
    textOf(messages.at(-1).content) === "Ask." ? call("task", { prompt: "Help." }) : "Done.",
  )
  const open = (id) => testAgent(place, { plugins: [store, model, subagents] }).then((agent) => agent.session({ id }))
  const first = await open()
  await first.run("Ask.")
  const events = await first.events()
  const at = events.findIndex((event) => event.type === type)
  const edited = events
    .slice(0, Math.max(at + 1, 2))
    .with(at, { ...events[at], data: change(events[at].data, first.id) })
  writeFiles(place.home, {
    [`sessions/${first.id}.jsonl`]: edited.map((event) => `${JSON.stringify(event)}\n`).join(""),
  })
  const session = await open(first.id)
  expect(await session.parked()).toEqual([])
  expect(await session.resume()).toEqual({ reason: "done", text: "Done." })
})
