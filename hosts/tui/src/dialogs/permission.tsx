import type { PermissionReply, PermissionRequest } from "@tenon/sdk"
import { describeAction } from "@tenon/sdk/client"
import { showControls } from "@tenon/sdk/host"
import { createSignal, type JSX, Show } from "solid-js"
import { Diff } from "../parts/diff.tsx"
import { Field } from "../parts/field.tsx"
import { Gutter } from "../parts/gutter.tsx"
import { Text } from "../parts/text.tsx"
import { fit } from "../text.ts"
import { useInput, useUi } from "../ui.ts"
import { Body } from "./body.tsx"
import { Frame } from "./frame.tsx"
import { Menu } from "./menu.tsx"

interface Props {
  readonly request: PermissionRequest
  /** Who asks, such as "A subagent". */
  readonly asker: string
  /** How many more requests wait behind this one. */
  readonly more: number
  readonly onReply: (reply: PermissionReply) => void
}

export function PermissionPrompt(props: Props): JSX.Element {
  const { action, resources, preview, reason, save, tool } = props.request
  const { columns, rows } = useUi()
  const roomy = (): boolean => rows() >= 14
  const [explaining, setExplaining] = createSignal(false)
  let message = ""
  const options = [
    { label: "Allow once", choose: () => props.onReply({ reply: "once" }) },
    ...(save.length > 0 ? [{ label: "Always allow", choose: () => props.onReply({ reply: "always" }) }] : []),
    { label: "Reject", choose: () => props.onReply({ reply: "reject" }) },
    { label: "Reject, and say what to do instead", choose: () => setExplaining(true) },
  ]
  useInput("dialog", {
    key(name) {
      if (name === "escape" && explaining()) setExplaining(false)
      else if (name === "escape") props.onReply({ reply: "reject" })
      else if (name === "enter" && explaining())
        props.onReply({ reply: "reject", message: message.trim() || undefined })
      else return explaining() && /^(up|down|tab|ctrl\+j)$/.test(name)
      return true
    },
  })
  const wants = showControls(describeAction(action))
  const title = (): string => `${props.asker} wants to ${wants}${props.more > 0 ? ` (${props.more} more waiting)` : ""}`
  const unshown = resources.filter((resource) => preview?.kind !== "command" || !preview.text.includes(resource))
  const saved = showControls(save.map((grant) => `${grant.action} ${grant.resource}`).join(", "))
  const savedInShort = (): string => fit(saved, 2 * columns() - 30)
  const why = [reason && `Why: ${reason}`, tool !== action && tool && `Tool: ${tool}`].filter(Boolean).join(" · ")
  const hint = (): string =>
    explaining() ? "enter reject with this message · esc back" : "↑↓ move · enter choose · esc reject"
  return (
    <Frame title={title()} tone="warn" hint={hint()}>
      <Body>
        <Show when={unshown.length > 0}>
          <Text text={showControls(unshown.join("\n"))} bold wrap="char" />
        </Show>
        <Show when={preview?.kind === "diff"}>
          <Diff diff={showControls(preview?.text.replaceAll("\r\n", "\n") ?? "")} />
        </Show>
        <Show when={preview && preview.kind !== "diff"}>
          <Gutter mark={preview?.kind === "command" ? "$" : ""} tone="muted">
            <Text text={showControls(preview?.text ?? "")} bold={preview?.kind === "command"} wrap="char" />
          </Gutter>
        </Show>
        <Show when={savedInShort().endsWith("…")}>
          <Text text={`\nAlways would save: ${saved}`} wrap="char" />
        </Show>
      </Body>
      <box flexShrink={0} marginTop={roomy() ? 1 : 0}>
        <Show when={roomy() && why}>
          <Text text={fit(showControls(why), 2 * columns())} tone="muted" />
        </Show>
        <Show when={saved}>
          <Text runs={[{ text: "Always would save: ", tone: "muted" }, { text: savedInShort() }]} />
        </Show>
        <Show when={explaining()} fallback={<Menu entries={options} onChoose={(at) => options[at]?.choose()} />}>
          <Gutter mark="›" tone="warn">
            <Field
              placeholder="What should it do instead?"
              onInput={(text) => {
                message = text
              }}
            />
          </Gutter>
        </Show>
      </box>
    </Frame>
  )
}
