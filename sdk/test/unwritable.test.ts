import { join } from "node:path"
import { makeSessionFolder, withFileLock, writeFileAtomic } from "@tenon/sdk"
import { workspace } from "@tenon/testkit/support"
import { expect, test } from "vitest"

test("a place that cannot be written is a storage error, which names the file or the remedy", async () => {
  const blocked = join(workspace({ file: "" }).directory, "file")
  const path = join(blocked, "a.json")
  const storage = (text) => expect.objectContaining({ code: "storage", message: expect.stringContaining(text) })
  expect(() => writeFileAtomic(path, "")).toThrow(storage(`${path} was not written`))
  await expect(withFileLock(path, () => {})).rejects.toEqual(storage(`${path} was not written`))
  expect(() => makeSessionFolder({ env: { TMPDIR: blocked }, session: { id: "s" } })).toThrow(storage("TMPDIR"))
})
