import { readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { runTenon } from "../cli.ts"
import { CLAUDE, mockServer } from "../providers/support.ts"
import { workspace } from "../support.ts"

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
