// Costs money, so it runs only when asked: TENON_LIVE_MODEL=anthropic/claude-sonnet-5-5, with that provider's key.
import { definePlugin, defineTool, z } from "@tenon/sdk"
import { expect, test } from "vitest"
import { allowAll, dataOf, testAgent, workspace } from "../support.ts"
import { PROVIDERS } from "./support.ts"

const { env } = process
const model = env.TENON_LIVE_MODEL
const usable = PROVIDERS.flatMap((plugin) => plugin.setup({ config: {}, env, contribute() {} }).providers).some(
  ({ name, needs }) => model?.startsWith(`${name}/`) && needs === undefined,
)

test.runIf(usable)(
  "a live model calls a tool, and remembers its result a turn later",
  { timeout: 300_000 },
  async () => {
    const word = `word-${crypto.randomUUID().slice(0, 8)}`
    const tool = defineTool({
      name: "get_word",
      description: "Returns today's word.",
      parameters: z.object({}),
      run: () => word,
    })
    const plugins = [...PROVIDERS, allowAll, definePlugin({ name: "word", tools: [tool] })]
    const session = await (await testAgent(workspace(), { model, env, plugins, effort: "low" })).session()
    expect(await session.run("Call get_word, and tell me the word.")).toMatchObject({
      text: expect.stringContaining(word),
    })
    expect(await session.run("Say the word again.")).toMatchObject({ text: expect.stringContaining(word) })
    expect(dataOf(await session.events(), "assistant.message")[0].usage.output).toBeGreaterThan(0)
  },
)
