import { createSignal, type JSX, Show } from "solid-js"
import { Field } from "../parts/field.tsx"
import { Gutter } from "../parts/gutter.tsx"
import { Text } from "../parts/text.tsx"
import { useInput } from "../ui.ts"
import { Frame } from "./frame.tsx"
import { SecretField } from "./secret-field.tsx"

export interface TextQuestion {
  readonly title: string
  readonly text: string
  readonly placeholder: string
  readonly initial?: string
  readonly secret?: boolean
  /** What is wrong with a value, if anything. */
  readonly check?: (value: string) => string | undefined
}

export function AskText(props: TextQuestion & { done: (value?: string) => void }): JSX.Element {
  let value = props.initial ?? ""
  const [problem, setProblem] = createSignal<string>()
  const change = (text: string): void => {
    value = text.trim()
    setProblem(undefined)
  }
  useInput("dialog", {
    key(name) {
      if (name === "escape" || name === "ctrl+c") props.done()
      else if (name !== "enter") return false
      else if (setProblem(props.check?.(value)) === undefined) props.done(value)
      return true
    },
  })
  return (
    <Frame title={props.title} hint="enter go on · esc back">
      <Text text={props.text} />
      <Gutter mark="›" tone="accent">
        <Show
          when={props.secret}
          fallback={<Field placeholder={props.placeholder} initial={props.initial} onInput={change} />}
        >
          <SecretField placeholder={props.placeholder} onInput={change} />
        </Show>
      </Gutter>
      <Show when={problem()}>{(text) => <Text text={text()} tone="bad" />}</Show>
    </Frame>
  )
}
