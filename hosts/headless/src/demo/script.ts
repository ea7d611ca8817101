// What the demo's model says. Its words are fixed, but every tool runs for real and the script follows the results.
import { type ModelRequest, type Plugin, textOf } from "@tenon/sdk"
import { type ScriptedAnswer, scriptedModel } from "@tenon/testkit"
import { FAULTY_LINE } from "./project.ts"

interface Seen {
  /** The last tool result. */
  readonly text: string
  readonly failed: boolean
  readonly canAsk: boolean
}

const ONE_LINE = "  [ $(($1 % 4 == 0 && ($1 % 100 != 0 || $1 % 400 == 0))) -eq 1 ]"
const EARLY_RETURN = `  [ $(($1 % 400)) -eq 0 ] && return\n${FAULTY_LINE}`

const QUESTION = {
  header: "Style",
  question: "How should the missing rule be written?",
  options: [
    { label: "Early return", description: "Adds one line, and leaves the rest", preview: EARLY_RETURN },
    { label: "One expression", description: "The whole rule in one place", preview: ONE_LINE },
  ],
}

const SUMMARY = `## Goal
Make \`sh test.sh\` pass by fixing leap.sh.
## Progress
is_leap lacks the rule that every 400th year is a leap year, so 2000 fails.
## Next steps
Edit leap.sh, then run the tests again.`

const AFTER_THE_END =
  "That was the whole script: I am a scripted model, and cannot answer anything else. To use a real one, set a key such as ANTHROPIC_API_KEY or OPENAI_API_KEY, and run `tenon` in your project."

const step = (text: string, name: string, input: object): ScriptedAnswer => ({ text, calls: [{ name, input }] })

function* story(): Generator<ScriptedAnswer, string, Seen> {
  const test = { command: "sh test.sh" }
  yield step(
    "I am a scripted model, but the tools are real. First I run the tests, which needs your permission.",
    "bash",
    test,
  )
  yield step("Skills cost nothing until they are found, so I search for one.", "capability_search", {
    query: "fix a failing test",
  })
  yield step("This one fits.", "capability_activate", { ids: ["skill:fix-failing-test"] })
  const { canAsk } = yield step("The skill says to fix the code and not the test.", "read", { path: "leap.sh" })
  const choice = canAsk
    ? yield step("Every 400th year is a leap year, and that rule is missing.", "ask_user", { questions: [QUESTION] })
    : undefined
  const fixed = choice?.text.includes("One expression") ? ONE_LINE : EARLY_RETURN
  yield step("A long session compacts by itself. This one is short, so I ask for it.", "capability_activate", {
    ids: ["tool:compact-context"],
  })
  yield step("", "compact_context", { args: "the missing rule" })
  const edit = yield step("The older history is now a summary. Here is the fix.", "edit", {
    path: "leap.sh",
    old: FAULTY_LINE,
    new: fixed,
  })
  if (edit.failed) return `The edit did not go through, so the test still fails.\n\n${edit.text}`
  const result = yield step("Now the tests again.", "bash", test)
  return result.failed
    ? `I changed leap.sh, but could not show that the tests pass.\n\n${result.text}`
    : "Fixed: `is_leap` lacked the rule that every 400th year is a leap year. All four tests pass."
}

/** `paceMs` is the pause before each answer, so that a person can follow. */
export function demoModel(paceMs: number): Plugin {
  const steps = story()
  return scriptedModel(async ({ messages, tools, toolChoice }: ModelRequest) => {
    await new Promise((resolve) => setTimeout(resolve, paceMs))
    if (toolChoice === "none" || tools.length === 0) return SUMMARY
    const result = messages.findLast((message) => message.role === "tool")
    const canAsk = tools.some(({ name }) => name === "ask_user")
    const { value } = steps.next({ text: textOf(result?.content ?? []), failed: result?.isError ?? false, canAsk })
    return value ?? AFTER_THE_END
  })
}
