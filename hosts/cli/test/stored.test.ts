// stored/N holds what a release with format N wrote, for a project at /project. Never regenerate or edit those files:
// every later build must open them. A new format gets a folder of its own.
import { createHash } from "node:crypto"
import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { startMockProvider } from "@tenon/testkit"
import { jsonLines, runTenon } from "@tenon/testkit/cli"
import { workspace, writeFiles } from "@tenon/testkit/support"
import { describe, expect, onTestFinished, test } from "vitest"

const STORED = join(import.meta.dirname, "stored")

describe.each(readdirSync(STORED))("what format %s stored", (version) => {
  function restore() {
    const place = workspace({
      ".tenon/config.json": '{ "permissions": [{ "action": "bash", "resource": "make *", "effect": "allow" }] }\n',
    })
    const read = (file) => readFileSync(join(STORED, version, file), "utf8").replaceAll("/project", place.directory)
    const logs = readdirSync(join(STORED, version, "sessions"))
      .sort()
      .map((name) => `sessions/${name}`)
    const grants = `grants/${createHash("sha256").update(place.directory).digest("hex").slice(0, 24)}.json`
    writeFiles(place.home, {
      ...Object.fromEntries([...logs, "trust.json"].map((file) => [file, read(file)])),
      [grants]: read("grants.json"),
    })
    return { place, sessions: logs.map((file) => jsonLines(read(file))) }
  }

  test("opens whole", async () => {
    const { place, sessions } = restore()
    for (const events of sessions) {
      expect(jsonLines((await runTenon(place, ["sessions", "show", events[0].session, "--json"])).stdout)).toEqual(
        events,
      )
    }
  })

  test("goes on from its parked call, with its instructions, skill and summary", async () => {
    const { place } = restore()
    const mock = await startMockProvider(["Done."])
    onTestFinished(() => mock.close())
    expect(await runTenon(place, ["run", "--continue", "--reply", "once"], { env: mock.env })).toMatchObject({
      code: 0,
      stdout: "Done.\n",
    })
    expect(readFileSync(join(place.directory, "out.txt"), "utf8")).toBe("parked\n")
    const [{ raw }] = mock.requests
    for (const kept of ["Use tabs.", "Tag it, then push the tag.", "which subtracted", "A patch release it is."])
      expect(raw).toContain(kept)
    expect(raw).not.toContain("A mistake.")
  })

  test.each([
    ["grant", "edit", "sum.js", "other.js"],
    ["trust", "bash", "make all", "cmake ."],
  ])("keeps its %s", async (_name, action, ...resources) => {
    const { place } = restore()
    const effectOf = async (resource) =>
      JSON.parse((await runTenon(place, ["policy", "check", action, resource, "--json"])).stdout).effect
    expect(await Promise.all(resources.map(effectOf))).toEqual(["allow", "ask"])
  })
})
