import { readFileSync } from "node:fs"
import { join } from "node:path"
import { textOf } from "@tenon/sdk"
import { scriptedModel } from "@tenon/testkit"
import { allowAll, call, dataOf, testAgent, workspace } from "@tenon/testkit/support"
import files from "../src/index.ts"

/** A session in which `use` makes one call a turn, and gives its result. */
export async function toolSession(contents = {}, { plugins = [allowAll], ...options } = {}) {
  const space = workspace(contents)
  const steps = []
  const model = scriptedModel(() => steps.shift() ?? "done")
  const agent = await testAgent(space, { plugins: [model, files, ...plugins], ...options })
  const session = await agent.session()
  const use = async (name, input) => {
    steps.push(call(name, input))
    await session.run("go")
    const result = dataOf(await session.events(), "tool.finished").at(-1)
    return { ...result, text: result && textOf(result.content) }
  }
  const at = (name) => join(space.directory, name)
  return { ...space, agent, session, steps, use, at, bytes: (name) => readFileSync(at(name)) }
}
