import { existsSync } from "node:fs"
import { join } from "node:path"
import { startMockProvider } from "@tenon/testkit"
import { runTenon } from "@tenon/testkit/cli"
import { call, workspace, writeFiles } from "@tenon/testkit/support"
import { expect, onTestFinished, test } from "vitest"
import { deny } from "./support.ts"

test("the built command parks, saves a grant on always, explains it and revokes it", { timeout: 60_000 }, async () => {
  const space = workspace()
  writeFiles(space.home, {
    "config.json": JSON.stringify({ permissions: [deny("bash", "mkdir *", { reason: "no folders" })] }),
  })
  const bash = (command) => call("bash", { command })
  const model = await startMockProvider([bash("ls && touch a"), bash("touch b"), bash("ls | env mkdir c"), "done"])
  onTestFinished(() => model.close())
  const tenon = (...args) => runTenon(space, args, { env: model.env })
  const run = (...args) =>
    tenon("run", "--model", "anthropic/claude-sonnet-4-5", "--sandbox", "off", "--on-ask", "park", ...args)

  const parked = await run("go")
  expect(parked.code).toBe(3)
  expect(parked.stdout + parked.stderr).toContain("touch *")
  expect(await run("--continue", "--reply", "always")).toMatchObject({ code: 0 })
  expect(["a", "b", "c"].map((name) => existsSync(join(space.directory, name)))).toEqual([true, true, false])
  expect(model.requests[3].turns.at(-1).text).toContain("no folders")

  const check = async () => JSON.parse((await tenon("policy", "check", "bash", "touch z", "--json")).stdout)
  expect(await check()).toMatchObject({ effect: "allow", rule: { resource: "touch *", source: "saved grant" } })
  expect((await tenon("run", "/grants")).stdout).toContain("bash  touch *")
  expect(await tenon("grants", "revoke", "--all")).toMatchObject({ code: 0 })
  expect(await check()).toMatchObject({ effect: "ask" })
})
