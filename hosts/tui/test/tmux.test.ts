import { readFileSync } from "node:fs"
import { join } from "node:path"
import { startMockProvider } from "@tenon/testkit"
import { TENON } from "@tenon/testkit/cli"
import { call, workspace, writeFiles } from "@tenon/testkit/support"
import { expect, onTestFinished, test } from "vitest"
import { openPane } from "./tmux.ts"

const hasTmux = Bun.which("tmux") !== null
if (!hasTmux) console.warn("Skipping the run of the terminal interface in tmux: tmux is not installed.")

test.skipIf(!hasTmux)("in tmux: prompt, approve an edit, answer, compact, use $EDITOR, quit and resume", async () => {
  const place = workspace({ "a.txt": "old\n" })
  const questions = [{ header: "Name", question: "Which name?", options: [{ label: "Ada" }, { label: "Grace" }] }]
  const mock = await startMockProvider([
    call("edit", { path: "a.txt", old: "old", new: "new" }),
    call("ask_user", { questions }),
    "Both are done.",
    "The summary.",
    "Heard you again.",
  ])
  onTestFinished(() => mock.close())
  writeFiles(place.root, { "editor.sh": `printf 'from my editor\\n' >> "$1"` })
  const env = { ...place.env, ...mock.env, EDITOR: `sh ${place.root}/editor.sh` }
  const pane = openPane({ socket: join(place.root, "tmux"), directory: place.directory, env })
  onTestFinished(pane.close)

  // Typed ahead, while the command is still starting.
  pane.type(`${TENON}\rchange it`)
  await pane.see("› change it")
  pane.press("Enter")
  await pane.see(/1 - old.*1 \+ new.*enter choose/s)
  pane.press("Enter")
  await pane.see(/Which name\?.*enter choose/s)
  pane.press("2")
  await pane.see("enter send")
  pane.press("Enter")
  await pane.see("Both are done.")
  expect(readFileSync(join(place.directory, "a.txt"), "utf8")).toBe("new\n")
  expect(mock.requests[2].turns.at(-1).text).toContain("Grace")

  pane.tmux("resize-window", "-x", "5")
  await pane.see(/^─{5}$/m)
  pane.tmux("resize-window", "-x", "80")
  await pane.see(/Both are done\..*^─{80}$/ms)

  pane.type("/compact\r")
  await pane.see("Compacted from")
  pane.type("/quit\r")
  const [, session] = /To resume: tenon --session (\w+)/.exec(await pane.see("To resume"))

  await pane.see(/\$ *\n*$/)
  pane.type(`${TENON} --session ${session}\r`)
  await pane.see(/Both are done\..*Compacted from/s)
  pane.type("words ")
  pane.press("C-g")
  await pane.see("› words from my editor")
  pane.press("Enter")
  await pane.see("Heard you again.")
  expect(mock.requests.at(-1).raw).toContain("The summary.")
})
