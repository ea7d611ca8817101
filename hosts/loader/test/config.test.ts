import { readFileSync, statSync } from "node:fs"
import { join } from "node:path"
import { saveCredentials, trustProject } from "@tenon/loader"
import { workspace, writeFiles } from "@tenon/testkit/support"
import { expect, test } from "vitest"
import { boot } from "./support.ts"

function withConfig(content, files = {}) {
  const ws = workspace(files)
  writeFiles(ws.home, {
    "config.json": typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
  })
  return ws
}

test("flags beat the project, which beats the user, and rules keep their layer and file", async () => {
  const rule = (resource) => ({ action: "bash", resource, effect: "allow" })
  const project = { model: "p/m", effort: "high", permissions: [rule("b")], sandbox: { writable: ["/b"] } }
  const ws = withConfig(
    {
      model: "u/m",
      effort: "low",
      maxRounds: 3,
      permissions: [rule("a")],
      sandbox: { network: false, writable: ["/a"] },
    },
    { ".tenon/config.json": JSON.stringify(project) },
  )
  await trustProject(ws.directory, ws.env)
  expect((await boot(ws, { flags: { model: "f/m", effort: undefined, sandbox: "off" } })).config).toMatchObject({
    model: "f/m",
    effort: "high",
    maxRounds: 3,
    sandbox: { mode: "off", network: false, writable: ["/a", "/b"] },
    permissions: [
      { resource: "a", layer: "user", source: join(ws.home, "config.json") },
      { resource: "b", layer: "project", source: join(ws.directory, ".tenon/config.json") },
    ],
  })
})

const SAVED =
  '// mine\n{\n\u00a0\u00a0"permissions": [{ "action": "Bash", "resource": "café *", "effect": "Deny", },], /* ok */\n}\n'

test.each([
  ["comments, trailing commas and other letter case", SAVED],
  ["a BOM and CRLF", `\uFEFF${SAVED.replaceAll("\n", "\r\n")}`],
  ["UTF-16", Buffer.from(`\uFEFF${SAVED}`, "utf16le")],
  ["Windows-1252", Buffer.from(SAVED, "latin1")],
])("a file with %s reads like a clean one", async (_, content) => {
  expect((await boot(withConfig(content))).config.permissions).toMatchObject([
    { action: "bash", resource: "café *", effect: "deny" },
  ])
})

test.each([
  ['{\n"modle": "a/b"}', ':2: Unknown key "modle". The nearest valid key is "model".'],
  [
    '{"permissions": [\n\n{"action": "a", "resource": "b", "efect": "deny"}]}',
    ':3: Unknown key "efect" in permissions[0]. The nearest valid key is "effect".',
  ],
  ['{"models": {"a/b": {"window": 1}}}', 'in models.a/b. The nearest valid key is "contextWindow".'],
  ['{"plugins": [{"use": "a", "option": {}}]}', 'in plugins[0]. The nearest valid key is "options".'],
  [
    '{"permissions": [{"action": "a", "resource": "b",\n"effect": "never"}]}',
    ':2: permissions[0].effect: Expected "allow" | "ask" | "deny".',
  ],
  ['{"maxRounds": 0}', "maxRounds: Expected a value greater than 0."],
  ['{"permissions": [],\n"permissions": []}', ':2: Key "permissions" is given twice.'],
  ['{"model": "a/b"\n"effort": "low"}', ":2: Not valid JSON: comma expected."],
  ["```json\n{}\n```", ":1: Remove the Markdown fence"],
  ["[]", ":1: The whole file: Expected object."],
  ["[".repeat(500_000), "nested too deeply"],
  [" ".repeat(2 ** 20 + 1), "is over 1 MiB"],
])("bad configuration %# is refused with its place", async (content, message) => {
  const ws = withConfig(content)
  const error = await boot(ws).catch((error) => error)
  expect(error).toMatchObject({ code: "config", message: expect.stringContaining(message) })
  expect(error.message).toContain(join(ws.home, "config.json"))
})

test("a rule pasted with a no-break space also matches a plain one", async () => {
  const ws = withConfig({ permissions: [{ action: "bash", resource: "git\u00a0push *", effect: "deny" }] })
  expect((await boot(ws)).config.permissions).toContainEqual(expect.objectContaining({ resource: "git push *" }))
})

test("a key pasted into the configuration is refused, and not repeated", async () => {
  const provider = { use: "compatible", apiKey: "sk-secret-1", apiKeyEnv: "sk-secret-2" }
  const { message } = await boot(withConfig({ providers: { work: provider } })).catch((error) => error)
  expect(message).toContain("environment variable")
  expect(message).not.toContain("sk-secret")
})

test("another program's MCP keys, an unknown provider and an unknown name in disable are reported", async () => {
  const ws = withConfig({
    mcpServers: { files: { command: "x", autoApprove: ["all"] }, off: { command: "x", enabled: false } },
    providers: { work: { use: "compatibel" } },
    disable: ["recall", "profils"],
  })
  const { config, notices, plugins } = await boot(ws, { stack: ["profiles", "recall", "compatible"] })
  expect(config.mcpServers).toEqual({ files: { command: "x" }, off: { command: "x", disabled: true } })
  expect(plugins).toEqual(["profiles", "compatible"])
  expect(notices).toMatch(/"autoApprove".*cannot disable "profils".*"profiles".*providers\.work\.use.*"compatible"/s)
  expect((await boot(ws, { flags: { plugins: ["recall"] } })).plugins).toEqual(["recall"])
})

test("credentials are private, add up, and lie under the environment", async () => {
  const ws = workspace()
  await Promise.all([saveCredentials(ws.home, { A_KEY: " a\n", GONE: "x" }), saveCredentials(ws.home, { B_KEY: "b" })])
  await saveCredentials(ws.home, { GONE: "" })
  const file = join(ws.home, "credentials.json")
  expect(statSync(file).mode & 0o777).toBe(0o600)
  expect(JSON.parse(readFileSync(file, "utf8"))).toEqual({ version: 1, variables: { A_KEY: "a", B_KEY: "b" } })
  expect((await boot({ ...ws, env: { ...ws.env, B_KEY: "set" } })).env).toMatchObject({ A_KEY: "a", B_KEY: "set" })
  writeFiles(ws.home, { "credentials.json": '{"version": 1, "variables": {"A_KEY": sk-secret}}' })
  await expect(boot(ws)).rejects.toThrow(/credentials\.json is damaged\. Remove it, and enter the key again\.$/)
})

test("a key's variable cannot have a name that every object has", async () => {
  const ws = workspace()
  writeFiles(ws.home, {
    "config.json": '{ "providers": { "a": { "use": "compatible", "apiKeyEnv": "constructor" } } }',
  })
  await expect(boot(ws)).rejects.toThrow("providers.a.apiKeyEnv: Expected another name")
})

test("a price is refused if a cost could overflow", async () => {
  const ws = workspace()
  writeFiles(ws.home, { "config.json": '{ "models": { "a/b": { "prices": { "input": 1e308, "output": 1 } } } }' })
  await expect(boot(ws)).rejects.toThrow("prices.input")
})
