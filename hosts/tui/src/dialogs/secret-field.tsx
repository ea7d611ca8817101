import { createSignal, type JSX } from "solid-js"
import { Text } from "../parts/text.tsx"
import { typedBy } from "../terminal/input.ts"
import { useInput } from "../ui.ts"

const MOST_DOTS = 40

/** A field whose text is never drawn. */
export function SecretField(props: { placeholder: string; onInput: (text: string) => void }): JSX.Element {
  const [secret, setSecret] = createSignal("")
  const change = (text: string): true => {
    props.onInput(setSecret(text.replace(/\s/g, "")))
    return true
  }
  useInput("dialog", {
    key(name, event) {
      if (name === "backspace") return change(secret().slice(0, -1))
      if (name === "ctrl+u" || name === "ctrl+w") return change("")
      const typed = typedBy(event)
      return typed !== undefined && change(secret() + typed)
    },
    paste: (text) => change(secret() + text),
  })
  return (
    <Text
      text={secret() ? "•".repeat(Math.min(MOST_DOTS, secret().length)) : props.placeholder}
      tone={secret() ? "text" : "muted"}
      wrap="none"
    />
  )
}
