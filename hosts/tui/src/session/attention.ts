import type { Family } from "@tenon/sdk/client"
import { type Accessor, createEffect, createMemo, on, onCleanup } from "solid-js"
import type { Ui } from "../ui.ts"

/** A desktop notification, through the terminal, when the agent stops or asks while the user is in another window. */
export function callForAttention({ renderer }: Ui, family: Accessor<Family>): void {
  let away = false
  const onBlur = (): void => {
    away = true
  }
  const onFocus = (): void => {
    away = false
  }
  renderer.on("blur", onBlur).on("focus", onFocus)
  onCleanup(() => renderer.off("blur", onBlur).off("focus", onFocus))
  const news = createMemo(() => {
    const { view, permissions, questions } = family()
    if (permissions.length + questions.length > 0) return "Waiting for your answer"
    return view.running ? undefined : "Finished"
  })
  createEffect(on(news, (text) => away && text && renderer.triggerNotification(text, "Tenon"), { defer: true }))
}
