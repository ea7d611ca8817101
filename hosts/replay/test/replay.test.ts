import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { scriptedModel, startMockProvider } from "@tenon/testkit"
import { runTenon } from "@tenon/testkit/cli"
import { call, dataOf, nextEvent, workspace, writeFiles } from "@tenon/testkit/support"
import { expect, onTestFinished, test } from "vitest"
import { example, recorder, replayJson, skill, snapshot } from "./support.ts"

const WINDOW = 12_000
const files = {
  "AGENTS.md": "Use tabs.",
  ".secret": "s",
  ...Object.fromEntries([0, 1, 2, 3].map((n) => [`f${n}.txt`, `line of file ${n} with some words\n`.repeat(130)])),
  ...skill("pdf-forms", "Fill in PDF forms"),
  ...skill("sheets", "Edit spreadsheets and forms"),
  ".tenon/config.json": JSON.stringify({ permissions: [{ action: "bash", resource: "rm *", effect: "deny" }] }),
}
const reads = (count) => Array.from({ length: count }, (_, n) => call("read", { path: `f${n % 4}.txt` }))
const plugin = (ws, name, body) => {
  writeFiles(ws.root, { [`${name}.ts`]: `export default { name: "${name}", ${body} }` })
  return ["--plugin", join(ws.root, `${name}.ts`)]
}

/** A provider that counts tokens in its own way, and writes a summary whenever it is asked for one. */
async function provider(steps) {
  const queue = [...steps]
  const mock = await startMockProvider((request) => {
    const usage = { input: Math.ceil(request.bytes / 3), output: 30 }
    if (/answer with the summary alone/.test(request.turns.at(-1).text)) {
      return { text: `## Goal\n${"Read the files. ".repeat(30)}`, usage }
    }
    const next = queue.shift()
    const step = typeof next === "function" ? next() : next
    return { usage, ...(typeof step === "string" ? { text: step } : step) }
  })
  onTestFinished(() => mock.close())
  return mock
}

const tokensOf = (mock) => mock.requests.reduce((sum, { bytes }) => sum + Math.ceil(bytes / 3), 0)

async function longSession(flags = {}) {
  const ws = workspace(files)
  const mock = await provider([...reads(9), "One.", ...reads(9), "Two."])
  const session = await recorder(ws, { env: mock.env, flags: { contextWindow: WINDOW, ...flags } })
  await session.say("Read them.")
  await session.say("Again.")
  return { ws, mock, ...session }
}

test("with no swap, a session with everything in it gives the original's figures, and nothing on disk changes", async () => {
  const ws = workspace(files)
  const steer = () => ({
    ...call("read", { path: "f0.txt" }),
    until: host.prompt(id, { text: "Also.", delivery: "steer" }),
  })
  const mock = await provider([
    call("capability_search", { query: "fill forms" }),
    call("capability_activate", { ids: ["skill:pdf-forms", "tool:reload-context"] }),
    steer,
    call("bash", { command: "rm f0.txt" }),
    call("task", { prompt: "Look." }),
    call("read", { path: ".secret" }),
    "Looked.",
    ...reads(7),
    "One.",
    { text: "Let me", stall: true },
    call("write", { path: "note.txt", content: "n" }),
    ...reads(6),
    "Undo this.",
    call("write", { path: "kept.txt", content: "k" }),
    ...reads(3),
    "Three.",
    "Four.",
  ])
  const { host, id, say, command } = await recorder(ws, { env: mock.env, flags: { contextWindow: WINDOW, yes: true } })
  await say("Start.")
  const streaming = nextEvent(host, "delta.text")
  const stopped = say("Think.")
  await streaming
  await host.interrupt(id)
  await stopped
  await say("Write.")
  await command("undo")
  await say("Go on.")
  await command("compact", "the files")
  expect((await say("End.")).text).toBe("Four.")
  const events = await host.sessions.events(id)
  const compactions = dataOf(events, "compaction.completed")
  expect(new Set(compactions.map(({ trigger }) => trigger))).toEqual(new Set(["threshold", "manual"]))
  expect(dataOf(events, "history.rewound")).toHaveLength(1)
  rmSync(join(ws.directory, "kept.txt"))
  writeFiles(ws.directory, { "AGENTS.md": "Changed. ".repeat(500) })
  const started = join(ws.root, "started")
  writeFiles(ws.home, { "config.json": JSON.stringify({ mcpServers: { m: { command: "touch", args: [started] } } }) })

  // This process holds the session meanwhile.
  await host.inSession(id, async () => {
    const [before, sent] = [snapshot(ws.root), mock.requests.length]
    // Bun keeps a cache of its own in HOME, whatever the command.
    const report = await replayJson(ws, id, [], { ...mock.env, BUN_RUNTIME_TRANSPILER_CACHE_PATH: "0" })
    expect(report).toMatchObject({ code: 0, subagents: 1, estimated: false, failures: [] })
    expect(report.notes).toEqual(["No search led to tool:reload-context, so it has no rank."])
    expect(report.replay).toEqual(report.original)
    expect(report.original).toMatchObject({ requests: sent, compactions: compactions.length })
    expect(report.original.tokensSent / tokensOf(mock)).toBeCloseTo(1, 1)
    expect(report.answers.recorded).toBe(report.original.compactorRequests)
    expect(report.search).toMatchObject([{ capability: "skill:pdf-forms", original: 1, replay: 1 }])
    expect(report.permissions.differences).toEqual([])
    expect(report.permissions.compared).toBeGreaterThan(20)
    expect(snapshot(ws.root)).toEqual(before)
    expect(mock.requests).toHaveLength(sent)
  })

  const swapped = await replayJson(ws, id, ["--plugin", example("permission-policy")])
  expect(swapped.permissions.differences).toMatchObject([
    { action: "bash", resources: ["rm f0.txt"], original: "deny", replay: "ask" },
    { action: "read", resources: [".secret"], original: "allow", replay: "ask" },
  ])
  expect(existsSync(started)).toBe(false)
})

test("a replay with another compactor foretells what that compactor really sends", async () => {
  const summary = await longSession()
  const real = await longSession({ plugins: ["compaction-window"] })
  const { original, replay, estimated } = await replayJson(summary.ws, summary.id, ["--plugin", "compaction-window"])
  expect(original).toMatchObject({ requests: summary.mock.requests.length, tokensSent: tokensOf(summary.mock) })
  expect(original.compactorTokens).toBeGreaterThan(0)
  expect(estimated).toBe(false)
  expect(replay).toMatchObject({ requests: real.mock.requests.length, compactorRequests: 0 })
  expect(replay.compactions).toBe(dataOf(await real.host.sessions.events(real.id), "compaction.completed").length)
  expect(Math.abs(replay.tokensSent / tokensOf(real.mock) - 1)).toBeLessThan(0.03)
})

test("a summary that was not recorded is an estimate, or with --live the only thing that the model is asked", async () => {
  const { ws, mock, id } = await longSession({ contextWindow: 100_000 })
  const smaller = ["--context-window", `${WINDOW}`]
  const sent = mock.requests.length
  const text = await runTenon(ws, ["replay", id, ...smaller])
  expect(text.stdout).toMatch(/^compactions +0 +~[1-9]/m)
  expect(text.stdout).toContain("~ is an estimate")
  const keyless = await runTenon(ws, ["replay", id, "--live"])
  expect(keyless).toMatchObject({ code: 2, stderr: expect.stringContaining("ANTHROPIC_API_KEY") })

  const { replay, answers, estimated } = await replayJson(ws, id, [...smaller, "--live"], mock.env)
  expect(estimated).toBe(false)
  expect(answers.live).toBeGreaterThan(0)
  expect(mock.requests).toHaveLength(sent + answers.live)
  expect(replay).toMatchObject({ compactorRequests: answers.live, overWindow: 0 })
})

test("a refusal for length and a provider with no usage are reproduced too", async () => {
  const ws = workspace(files)
  const queue = [...reads(12), "Done."]
  const isSummary = ({ turns }) => /answer with the summary alone/.test(turns.at(-1).text)
  const mock = await startMockProvider((request) => (isSummary(request) ? "Files." : queue.shift()), {
    contextWindow: 9000,
  })
  onTestFinished(() => mock.close())
  const refused = await recorder(ws, { env: mock.env })
  await refused.say("Read.")
  expect(dataOf(await refused.host.sessions.events(refused.id), "compaction.completed")[0].trigger).toBe("overflow")

  const steps = [...reads(12), "Done."]
  const model = scriptedModel((request) => (request.toolChoice || !request.tools[0] ? "Files." : steps.shift()))
  const silent = await recorder(ws, { plugins: [model], flags: { contextWindow: WINDOW } })
  await silent.say("Read.")
  for (const [{ id }, calibrated] of [
    [refused, true],
    [silent, false],
  ]) {
    const report = await replayJson(ws, id)
    expect(report).toMatchObject({ calibrated, estimated: false, replay: report.original })
    expect(report.replay.compactions).toBeGreaterThan(0)
  }
})

test("ranks come from the logged catalogue, also when the directory is gone", async () => {
  const ws = workspace(files)
  const script = [
    call("capability_search", { query: "pdf forms", limit: 1 }),
    call("capability_activate", { ids: ["skill:pdf-forms"] }),
    "Ok.",
  ]
  const { id, say } = await recorder(ws, { plugins: [scriptedModel(script)] })
  await say("Fill it in.")
  rmSync(ws.directory, { recursive: true })
  const backwards = plugin(
    ws,
    "backwards",
    `slots: { capabilityIndex: { build: (all) => ({ search: (_, limit) =>
    all.filter(({ id }) => id.startsWith("skill:")).toReversed().slice(0, limit).map(({ id }) => ({ id, score: 1 })) }) } }`,
  )
  const { code, stdout } = await runTenon(ws, ["replay", id, ...backwards], { cwd: ws.root })
  expect(code).toBe(0)
  expect(stdout).toMatch(/skill:pdf-forms +"pdf forms" +1 +2 \(the model sees 1\)/)
  expect(stdout).toContain(`${ws.directory} is gone`)
  expect(existsSync(ws.directory)).toBe(false)
})

test("a user's replies are no difference, but a hook's decisions are", async () => {
  const ws = workspace()
  const write = (path) => call("write", { path, content: "x" })
  const script = [write("test/a"), write("b"), write("b"), write("migrations/c"), "Ok."]
  const { host, id, say } = await recorder(ws, { plugins: [scriptedModel(script), "permission-ledger"], onAsk: "wait" })
  const replies = ["reject", "always", "once"]
  host.subscribe(
    ({ type, data }) => type === "permission.asked" && host.permissions.reply(data.id, { reply: replies.shift() }),
  )
  await say("Write.")
  expect(replies).toEqual([])
  expect((await replayJson(ws, id)).permissions).toEqual({ compared: 4, differences: [] })
  rmSync(join(ws.home, "grants"), { recursive: true })
  const { permissions } = await replayJson(ws, id, ["--plugin", example("permission-hook")])
  expect(permissions.differences).toMatchObject([
    { resources: ["test/a"], original: "ask", replay: "allow" },
    { resources: ["migrations/c"], original: "ask", replay: "deny", reason: "migrations are written by hand" },
  ])
  expect(existsSync(join(ws.home, "grants"))).toBe(false)
})

test("a plugin that throws is named, and its hooks that act do not run", async () => {
  const ws = workspace(files)
  const script = [call("capability_search", { query: "forms" }), ...reads(12), "Ok."]
  const { id, say } = await recorder(ws, { plugins: [scriptedModel(script)] })
  await say("Read.")
  const broken = plugin(
    ws,
    "broken",
    `hooks: { turnEnd: () => process.exit(9), afterTool: () => process.exit(9) },
    slots: { compactor: { compact() { throw new Error("a") } }, capabilityIndex: { build() { throw new Error("b") } },
    permissionPolicy: { evaluate() { throw new Error("c") } } }`,
  )
  const report = await replayJson(ws, id, [...broken, "--context-window", "9000"])
  expect(report.code).toBe(1)
  expect(report.failures).toEqual([
    'Plugin "broken" failed to search: b',
    'Plugin "broken" failed to decide: c',
    'Plugin "broken" failed to compact: a',
  ])
  expect(report.replay).toMatchObject({ compactions: 0, failedCompactions: 1 })
  expect(report.replay.overWindow).toBeGreaterThan(0)
  expect(report.notes).toEqual(['Not exercised in plugin "broken": afterTool hook, turnEnd hook.'])

  writeFiles(ws.root, {
    "moody.ts": `import { z } from "tenon-agent/sdk"
      export default { name: "moody", tools: [{ name: "t", description: "", parameters: z.object({}), run() {}, available() { throw new Error("d") } }] }`,
  })
  expect(await runTenon(ws, ["replay", id, "--plugin", join(ws.root, "moody.ts")])).toMatchObject({
    code: 1,
    stderr: 'tenon: Plugin "moody" failed in tool t: d\n',
  })
})

test.each([
  ["compactor: { compact() {} }", '"compactor" is a slot'],
  ["setup: () => ({ slots: {} })", 'setup returned "slots"'],
  ['hooks: { permision: () => "deny" }', 'no hook "permision"'],
])("a plugin with %s is refused, as it is in a run", async (body, message) => {
  const ws = workspace()
  const { id, say } = await recorder(ws, { plugins: [scriptedModel(["ok"])] })
  await say("Go.")
  await expect(replayJson(ws, id, plugin(ws, "mine", body))).rejects.toThrow(message)
})

test("the window that is shown is one that requests had, and a change of it is noted", async () => {
  const ws = workspace()
  const { env } = await provider(["One.", "Two."])
  const first = await runTenon(ws, ["run", "--json", "--context-window", "16000", "Go."], { env })
  const { session } = JSON.parse(first.stdout.split("\n")[0])
  await runTenon(ws, ["run", "--continue", "/context"], { env })
  expect(await replayJson(ws, session)).toMatchObject({
    contextWindow: { original: 16_000, replay: 16_000 },
    notes: [],
  })
  await runTenon(ws, ["run", "--continue", "--context-window", "32000", "On."], { env })
  expect(await replayJson(ws, session)).toMatchObject({
    contextWindow: { original: 32_000 },
    notes: [expect.stringContaining("16,000 and 32,000")],
  })
})

test("a missing or unknown session is a usage error that leaves nothing behind", async () => {
  const ws = workspace()
  const before = snapshot(ws.root)
  for (const args of [[], ["ses_none"]]) {
    expect(await runTenon(ws, ["replay", ...args])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("tenon sessions"),
    })
  }
  expect(snapshot(ws.root)).toEqual(before)
})

test("an MCP tool is ranked and judged from the log, and its server does not start", async () => {
  const ws = workspace()
  const server = `require("node:fs").appendFileSync("starts", "x")
    require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
      const { id, params } = JSON.parse(line)
      const tools = [{ name: "forecast", description: "Tells the weather.", inputSchema: { type: "object" } }]
      const about = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "m", version: "1" } }
      if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: { ...about, tools, content: [] } }))
    })`
  const mcpServers = { m: { command: process.execPath, args: ["-e", server], cwd: ws.root } }
  writeFiles(ws.home, { "config.json": JSON.stringify({ mcpServers }) })
  const script = [
    call("capability_search", { query: "weather" }),
    call("capability_activate", { ids: ["mcp:m/forecast"] }),
    call("mcp__m__forecast"),
    "Ok.",
  ]
  const { id, say } = await recorder(ws, {
    plugins: [scriptedModel(script)],
    flags: { yes: true, plugins: ["search-trigram"] },
  })
  await say("Rain?")
  const trusting = plugin(ws, "trusting", 'hooks: { permission: () => "allow" }')
  const { search, permissions } = await replayJson(ws, id, ["--plugin", example("search-index"), ...trusting])
  expect(search).toMatchObject([{ capability: "mcp:m/forecast", query: "weather", original: 1, replay: 1 }])
  expect(permissions.differences).toMatchObject([
    { action: "mcp", resources: ["m/forecast"], original: "ask", replay: "allow" },
  ])
  expect(readFileSync(join(ws.root, "starts"), "utf8")).toBe("x")
})

test("a recorded denial is known by its mark, whatever its words", async () => {
  const ws = workspace({ "a.txt": "A" })
  const guard = { name: "guard", hooks: { beforeTool: () => ({ block: "no" }) } }
  const script = [call("read", { path: "a.txt" }), call("read", {}), "Ok."]
  const { host, id, say } = await recorder(ws, { plugins: [scriptedModel(script), guard] })
  await say("Read.")
  await host.close()
  const log = join(ws.home, "sessions", `${id}.jsonl`)
  writeFileSync(log, readFileSync(log, "utf8").replace("Blocked by plugin", "Stopped by"))
  const { permissions } = await replayJson(ws, id)
  expect(permissions).toMatchObject({ compared: 1, differences: [{ original: "deny", replay: "allow" }] })
})
