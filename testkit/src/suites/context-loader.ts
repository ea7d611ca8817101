import assert from "node:assert/strict"
import { readdirSync } from "node:fs"
import { isEvent } from "@tenon/sdk"
import { scriptedModel } from "../scripted-model.ts"
import { type Suite, suite } from "./harness.ts"

/** Pass `files` that the loader should find; the suite also runs without any. */
export const contextLoaderSuite: Suite = suite("contextLoader", [
  {
    name: "gives each file once, as text",
    async run({ filler, context }) {
      const { files, rejected = [] } = await filler.load(context)
      assert.equal(new Set(files.map(({ path }) => path)).size, files.length, "A path is given twice.")
      for (const { path, content } of files)
        assert.ok(path !== "" && content.isWellFormed() && !content.includes("\0"), `${path} is not text.`)
      for (const { path, reason } of rejected)
        assert.ok(
          reason && !files.some((file) => file.path === path),
          `${path} is rejected with no reason, or loaded too.`,
        )
    },
  },
  {
    name: "gives the same while the files are the same",
    async run({ filler, context }) {
      assert.deepEqual(await filler.load(context), await filler.load(context))
    },
  },
  {
    name: "works outside a session, in an empty folder, and writes nothing there",
    async run({ host, context }) {
      const empty = context.env.TMPDIR ?? ""
      await host.inDirectory(empty, async (outside) => void (await outside.slots.contextLoader?.load(outside)))
      assert.deepEqual(readdirSync(empty), [])
    },
  },
  {
    name: "has its files logged by a turn",
    plugins: () => [scriptedModel(["ok"])],
    async run({ filler, context, host }) {
      assert.equal((await (await host.prompt(context.session.id, { text: "go" })).outcome)?.error, undefined)
      const logged = (await context.session.events()).find((event) => isEvent(event, "context.loaded"))
      const contents = (files: readonly { content: string }[] = []): string[] => files.map(({ content }) => content)
      assert.deepEqual(contents(logged?.data.files), contents((await filler.load(context)).files))
    },
  },
])
