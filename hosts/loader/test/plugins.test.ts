import { join } from "node:path"
import { runTenon, spawnTenon } from "@tenon/testkit/cli"
import { workspace, writeFiles } from "@tenon/testkit/support"
import { expect, test } from "vitest"

const named = (name) =>
  `import { definePlugin } from "tenon-agent/sdk"\nexport default definePlugin({ name: "${name}" })`
const doctor = async (ws, ...args) => JSON.parse((await runTenon(ws, ["doctor", "--json", ...args])).stdout)

test("a plugin is a built-in name, a file, a folder or a package, each with its level and origin", async () => {
  const ws = workspace({
    ".tenon/plugins/local.js": named("local"),
    "folder/index.ts": named("folder"),
    "common.cjs": 'module.exports = require("tenon-agent/sdk").definePlugin({ name: "common" })',
    "node_modules/tenon-extra/package.json": '{ "name": "tenon-extra", "exports": { ".": "./lib/main.mjs" } }',
    "node_modules/tenon-extra/lib/main.mjs": named("extra"),
  })
  writeFiles(ws.home, {
    "config.json": '{ "plugins": ["search-trigram", { "use": "./plugins/mine.ts", "options": { "word": "set" } }] }',
    "plugins/_helper.ts": "export const word = 1",
    "plugins/packed/package.json": '{ "name": "packed", "exports": "./src/entry.ts" }',
    "plugins/packed/src/entry.ts": named("packed"),
    "plugins/mine.ts": `import { definePlugin, z } from "tenon-agent/sdk"
      export default definePlugin({ name: "mine", options: z.object({ word: z.string() }),
        setup: ({ options, report }) => report({ level: "info", message: "word: " + options.word }) })`,
  })
  await runTenon(ws, ["trust"])
  const { plugins, diagnostics } = await doctor(
    ws,
    "--plugin",
    "./folder",
    "--plugin",
    "tenon-extra",
    "--plugin",
    "common.cjs",
  )
  expect(plugins.filter(({ level }) => level !== "default")).toMatchObject([
    { name: "mine", level: "user" },
    { name: "packed", level: "user", origin: join(ws.home, "plugins/packed") },
    { name: "search-trigram", level: "user", origin: join(ws.home, "config.json") },
    { name: "local", level: "project" },
    { name: "folder", level: "flag", origin: "--plugin ./folder" },
    { name: "extra", level: "flag" },
    { name: "common", level: "flag" },
  ])
  expect(diagnostics).toContainEqual({ plugin: "mine", level: "info", message: "word: set" })
})

test("the user's configuration never loads a project's package", async () => {
  const ws = workspace({ "node_modules/tenon-extra/index.js": named("extra") })
  writeFiles(ws.home, { "config.json": '{ "plugins": ["tenon-extra"] }' })
  expect((await doctor(ws)).diagnostics[0].message).toContain('Cannot find plugin "tenon-extra"')
})

test("a lone file gets the sdk, its Effect subpath and the built-in plugins with nothing installed", async () => {
  const ws = workspace({
    "layered.ts": `import { definePlugin } from "tenon-agent/sdk"
      import { fromLayer, Slot } from "tenon-agent/sdk/effect"
      import window from "tenon-agent/plugins/compaction-window"
      import * as Layer from "effect/Layer"
      export default definePlugin({ name: "over-" + window.name, tool: [],
        slots: { compactor: fromLayer(Slot.compactor, Layer.succeed(Slot.compactor, { compact() {} })) } })`,
  })
  const { slots, diagnostics } = await doctor(ws, "--plugin", "layered.ts")
  expect(slots).toContainEqual(expect.objectContaining({ slot: "compactor", plugin: "over-compaction-window" }))
  expect(diagnostics[0].message).toContain('unknown key "tool". Did you mean "tools"?')
})

test.each([
  ["compaction-windw", 'Did you mean "compaction-window"?'],
  ["./missing.ts", "There is no such file"],
  ["syntax.ts", "syntax.ts:2: "],
  ["throws.ts", "throws.ts: line 2: boom"],
  ["imports.ts", "left-pad"],
  ["bare.ts", 'there is no "tenon-agent". Import from "tenon-agent/sdk"'],
  ["copied.ts", 'there is no "@tenon/sdk". Import from "tenon-agent/sdk"'],
  ["nothing.ts", "export default definePlugin"],
])("--plugin %s is refused in one line", async (plugin, message) => {
  const ws = workspace({
    "syntax.ts": "\nexport default { name: }",
    "throws.ts": '\nthrow new Error("boom")',
    "imports.ts": 'import "left-pad"',
    "bare.ts": 'import "tenon-agent"',
    "copied.ts": 'import "@tenon/sdk"',
    "nothing.ts": "export const a = 1",
  })
  const { code, stderr } = await runTenon(ws, ["run", "--plugin", plugin, "go"])
  expect([code, stderr.trim().split("\n")]).toEqual([2, [expect.stringContaining(message)]])
})

test("an instance that boots again reads a changed plugin, and what it imports", async () => {
  const ws = workspace({
    "say.ts":
      'import { word } from "./word.ts"\nexport default { name: "say", commands: [{ name: "say", description: "", run: () => word }] }',
    "word.ts": 'export const word = "old"',
  })
  const server = spawnTenon(ws, ["serve", "--port", "0", "--plugin", "say.ts"], {
    env: { TENON_TOKEN: "a-token-for-this-test" },
  })
  const [url] = await server.until(/http:\/\/[\d.:]+(?=\s)/)
  const send = async (method, path, body) => {
    const headers = { authorization: "Bearer a-token-for-this-test", "content-type": "application/json" }
    return (await fetch(`${url}/api${path}`, { method, headers, body: JSON.stringify(body) })).json()
  }
  const { data } = await send("POST", "/session", { directory: ws.directory })
  const say = async () => JSON.stringify(await send("POST", `/session/${data.id}/command`, { name: "say" }))
  expect(await say()).toContain('"old"')
  writeFiles(ws.directory, { "word.ts": 'export const word = "new"' })
  await send("DELETE", `/instance?location[directory]=${encodeURIComponent(ws.directory)}`)
  expect(await say()).toContain('"new"')
})

test("an option for a built-in plugin that has none is refused, naming the file and the plugin", async () => {
  const ws = workspace()
  writeFiles(ws.home, { "config.json": '{ "plugins": [{ "use": "compaction-window", "options": {} }] }' })
  expect((await doctor(ws)).ok).toBe(true)
  writeFiles(ws.home, { "config.json": '{ "plugins": [{ "use": "bash", "options": { "timeout": 5 } }] }' })
  expect((await doctor(ws)).diagnostics).toEqual([
    { level: "error", message: expect.stringMatching(/config\.json: plugin "bash" has no options.*"timeout"/) },
  ])
})
