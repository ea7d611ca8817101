import { workspace, writeFiles } from "@tenon/testkit/support"
import { expect, test } from "vitest"
import { fingerprint } from "../build/fingerprint.ts"

const INPUTS = ["kernel/src/a/b.ts", "plugins/a/src/b.ts", "hosts/a/package.json", "scripts/build/a.ts", "bun.lock"]

test("a change to any source makes the build stale, and one to a test does not", () => {
  const { directory } = workspace(Object.fromEntries(INPUTS.map((path) => [path, ""])))
  for (const path of [...INPUTS, "plugins/a/test/b.test.ts"]) {
    const before = fingerprint(directory)
    writeFiles(directory, { [path]: "changed" })
    expect(fingerprint(directory) !== before, path).toBe(INPUTS.includes(path))
  }
})
