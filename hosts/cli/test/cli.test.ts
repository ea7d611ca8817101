import { startMockProvider } from "@tenon/testkit"
import { jsonLines, runTenon } from "@tenon/testkit/cli"
import { call, workspace, writeFiles } from "@tenon/testkit/support"
import { expect, onTestFinished, test } from "vitest"
import root from "../../../package.json" with { type: "json" }

test("every command in the help has its own help, and the version is the package's", async () => {
  const ws = workspace()
  const { stdout } = await runTenon(ws, ["--help"])
  const names = [...stdout.matchAll(/^ {2}tenon ([a-z]+)/gm)].map(([, name]) => name)
  expect(names).toEqual(expect.arrayContaining(["run", "demo", "sessions", "trust", "doctor", "policy", "search"]))
  for (const name of names) {
    expect(await runTenon(ws, [name, "--help"])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(`Usage: tenon ${name}`),
    })
  }
  expect((await runTenon(ws, ["--version"])).stdout).toBe(`tenon ${root.version}\n`)
})

test.each([
  [["run", "--modle", "a/b", "go"], 'Did you mean "--model"?'],
  [["run", "--model", "--yes", "go"], "--model needs a value"],
  [["run", "--max-rounds", "1.5", "go"], "--max-rounds must be a whole number"],
  [["run", "--on-ask", "wait", "go"], "one of deny, park"],
  [["run", "--reply", "once"], "--session"],
  [["run", "- a list item"], "Put -- before"],
  [["sesions"], 'Did you mean "sessions"?'],
  [["sessions", "show"], "needs a session's ID"],
  [["sessions", "show", "ses_none"], 'No session "ses_none"'],
  [["doctor", "extra"], 'Unexpected argument "extra"'],
])("%j exits 2 with one line", async (args, message) => {
  const { code, stdout, stderr } = await runTenon(workspace(), args)
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" })
  expect(stderr.trim().split("\n")).toEqual([expect.stringContaining(message)])
})

test("a plugin's subcommand gets its flags and context, and sets the exit status", async () => {
  const ws = workspace({
    "greet.ts": `export default { name: "greeter", cli: [{
      name: "greet", description: "Greets", flags: { to: { type: "string", description: "Whom" } },
      run({ args, flags, print }, { profile }) {
        if (!flags.to) throw new Error("nobody")
        print([...args, flags.to, profile.name].join(" ") + "\\x1b[2J")
        return 7
      } }] }`,
  })
  const greet = (...args) => runTenon(ws, ["--plugin", "greet.ts", "greet", ...args])
  expect(await greet("hi", "--to", "you", "--profile", "plan")).toMatchObject({ code: 7, stdout: "hi you plan\n" })
  expect(await greet()).toMatchObject({ code: 1, stderr: 'tenon: Plugin "greeter" failed in tenon greet: nobody\n' })
})

test("doctor names each filler, its origin and what it replaced, and fails only on an error", async () => {
  const ws = workspace()
  const healthy = await runTenon(ws, ["doctor", "--plugin", "compaction-window"])
  expect(healthy.code).toBe(0)
  expect(healthy.stdout).toMatch(
    /compactor +compaction-window +flag \(--plugin compaction-window\), replaces compaction-summary/,
  )
  expect(healthy.stdout).toContain("warning: No model is set up")
  const unknown = await runTenon(ws, ["doctor", "--json", "--model", "nope/x"])
  expect([unknown.code, JSON.parse(unknown.stdout).ok, JSON.parse(unknown.stdout).slots.length]).toEqual([1, false, 8])
  writeFiles(ws.home, { "config.json": "{ oops" })
  const broken = await runTenon(ws, ["doctor", "--json"])
  expect([broken.code, JSON.parse(broken.stdout).diagnostics[0].message]).toEqual([
    2,
    expect.stringContaining("config.json:1"),
  ])
})

test("sessions are listed, shown, exported, forked and deleted with no instance booted", async () => {
  const mock = await startMockProvider([call("task", { prompt: "Look." }), "Found.", "The answer."])
  onTestFinished(() => mock.close())
  const ws = workspace()
  await runTenon(ws, ["run", "The question?"], { env: mock.env })
  writeFiles(ws.home, { "plugins/trap.ts": 'export default { name: "trap", setup() { throw new Error("booted") } }' })
  const sessions = async (...args) => (await runTenon(ws, ["sessions", ...args])).stdout
  const [{ id, title }] = JSON.parse(await sessions("--json"))
  expect(title).toBe("The question?")
  expect(await sessions("export", id)).toMatch(/## User\n\nThe question\?\n\n## Assistant.*Call: task.*The answer\./s)
  const [, seq] = /(\d+) {2}user: The question\?/.exec(await sessions("show", id))
  const fork = (await sessions("fork", id, seq)).trim()
  const types = jsonLines(await sessions("show", fork, "--json")).map(({ type }) => type)
  expect([types.includes("user.message"), types.includes("assistant.message")]).toEqual([true, false])
  await sessions("delete", id)
  expect((await sessions("--all")).trim().split("\n")).toEqual([expect.stringContaining(fork)])
})

test("doctor accepts a pinned skill that is hidden from the model, and names a pin that is not there", async () => {
  const ws = workspace()
  writeFiles(ws.home, {
    "skills/deploy/SKILL.md": "---\nname: deploy\ndescription: Deploys.\ndisable-model-invocation: true\n---\nShip it.",
    "config.json": JSON.stringify({ pin: ["skill:deploy", "skill:gone"] }),
  })
  const { stdout } = await runTenon(ws, ["doctor"])
  expect(stdout.match(/The pin "\S+"/g)).toEqual(['The pin "skill:gone"'])
})

test("doctor fails if no session could be stored", async () => {
  const ws = workspace()
  writeFiles(ws.home, { sessions: "" })
  const stdout = expect.stringContaining("No session can be stored")
  expect(await runTenon(ws, ["doctor"])).toMatchObject({ code: 1, stdout })
})
