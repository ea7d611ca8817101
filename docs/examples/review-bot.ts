// A whole agent with its own stack. It can read and search, and nothing else.
// git diff main | node review-bot.ts
import { text } from "node:stream/consumers"
import agentsMd from "tenon-agent/plugins/agents-md"
import anthropic from "tenon-agent/plugins/anthropic"
import fileSearch from "tenon-agent/plugins/file-search"
import files from "tenon-agent/plugins/files"
import rules from "tenon-agent/plugins/permission-rules"
import { createAgent, defineTool, z } from "tenon-agent/sdk"

const comment = defineTool({
  name: "comment",
  description: "Report one problem in the change.",
  parameters: z.object({ path: z.string(), line: z.int(), problem: z.string() }),
  effects: () => [],
  run({ path, line, problem }) {
    console.log(JSON.stringify({ path, line, problem }))
    return "Reported."
  },
})

const agent = await createAgent({
  plugins: [anthropic, agentsMd, files, fileSearch, rules, { name: "review", tools: [comment] }],
  profile: "review",
  profiles: {
    review: { tools: ["read", "grep", "glob", "comment"], prompt: "Review the diff. Report only real defects." },
  },
  maxRounds: 30,
})
const { reason, error } = await agent.run(await text(process.stdin)).finally(() => agent.close())
if (reason !== "done") throw new Error(error?.message ?? reason)
