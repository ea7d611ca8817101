import { existsSync } from "node:fs"
import { createServer } from "node:http"
import { join } from "node:path"
import { json } from "node:stream/consumers"
import * as kit from "@tenon/testkit"
import { runTenon } from "@tenon/testkit/cli"
import { askAll, call, resultsOf, testAgent, workspace } from "@tenon/testkit/support"
import { afterAll, describe, expect, onTestFinished, test } from "vitest"
import compactor from "../examples/compactor.ts"
import contextLoader from "../examples/context-loader.ts"
import permissionPolicy from "../examples/permission-policy.ts"
import searchIndex from "../examples/search-index.ts"
import tool from "../examples/tool.ts"
import webhookLedger from "../examples/webhook-ledger.ts"

const example = (name) => join(import.meta.dirname, "../examples", `${name}.ts`)

/** Runs the built command with one example loaded as a lone file. */
async function runWith(name, prompt, script, files = {}) {
  const place = workspace(files)
  const mock = await kit.startMockProvider(script)
  onTestFinished(() => mock.close())
  const args = ["run", "--model", "anthropic/claude-sonnet-4-5", "--plugin", example(name), prompt]
  expect(await runTenon(place, args, { env: mock.env })).toMatchObject({ code: 0 })
  return { ...place, last: mock.requests.at(-1) }
}

test("the tool obeys the rules for reading", async () => {
  const calls = ["a.txt", ".env"].map((path) => ({ name: "count_words", input: { path } }))
  const { last } = await runWith("tool", "go", [{ calls }, "ok"], { "a.txt": "one two three", ".env": "A=b" })
  expect(last.turns.slice(-2).map(({ text }) => text)).toEqual([
    "3 words",
    expect.stringContaining("Permission denied"),
  ])
})

test("the command sends its prompt", async () => {
  const { last } = await runWith("command", "/explain the cache", ["ok"])
  expect(last.turns.at(-1).text).toContain("Explain the cache to a new colleague")
})

test("the permission hook allows tests and denies migrations", async () => {
  const paths = ["test/a.ts", "migrations/1.sql", "src/a.ts"]
  const calls = paths.map((path) => ({ name: "write", input: { path, content: "x" } }))
  const { directory, last } = await runWith("permission-hook", "go", [{ calls }, "ok"])
  expect(paths.map((path) => existsSync(join(directory, path)))).toEqual([true, false, false])
  expect(last.turns.at(-2).text).toContain("written by hand")
})

test("the context loader replaces AGENTS.md", async () => {
  const { last } = await runWith("context-loader", "go", ["ok"], {
    "rules/a.md": "Use tabs.",
    "AGENTS.md": "Use spaces.",
  })
  expect([last.system.includes("Use tabs."), last.system.includes("Use spaces.")]).toEqual([true, false])
})

test("the search index answers tenon search", async () => {
  const { stdout } = await runTenon(workspace(), [
    "search",
    "--plugin",
    example("search-index"),
    "reload the instructions",
  ])
  expect(stdout).toMatch(/^\W*\d*\W*tool:reload-context/)
})

const webhook = createServer(async (request, response) => {
  const { resources } = await json(request)
  response.end(JSON.stringify(resources[0] === "remote.txt" ? { reply: "reject", message: "said the webhook" } : {}))
})
await new Promise((listening) => webhook.listen(0, "127.0.0.1", listening))
afterAll(() => void webhook.close())
const ledger = { use: webhookLedger, options: { url: `http://127.0.0.1:${webhook.address().port}` } }

test("the webhook's answer settles a request", async () => {
  const model = kit.scriptedModel([call("count_words", { path: "remote.txt" }), "ok"])
  await (await testAgent(workspace(), { plugins: [model, tool, askAll, ledger], onAsk: "wait" })).run("go")
  expect(resultsOf(model.requests[1])[0]).toContain("said the webhook")
})

describe("the examples conform", () => {
  kit.compactorSuite(test, compactor)
  kit.capabilityIndexSuite(test, searchIndex)
  kit.contextLoaderSuite(test, contextLoader, { files: { "rules/a.md": "Use tabs." } })
  kit.permissionPolicySuite(test, permissionPolicy)
  kit.permissionLedgerSuite(test, ledger)
})
