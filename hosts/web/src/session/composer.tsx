import { type Choice, isBusy, type SessionView } from "@tenon/sdk/client"
import { createEffect, createSignal, For, type JSX, on, onMount, Show } from "solid-js"
import { usePage } from "../page.ts"
import { IconButton } from "../parts/icon.tsx"
import { Images } from "../parts/images.tsx"
import { createCursor, Options } from "../parts/options.tsx"
import { readImage } from "./attachments.ts"
import { createCompletion } from "./completion.ts"
import type { Delivery } from "./submit.ts"

export function Composer(props: { view: SessionView; onSubmit: (delivery: Delivery) => void }): JSX.Element {
  const page = usePage()
  const { drafts } = page
  const { id, directory } = props.view
  const hasKeyboard = matchMedia("(pointer: fine)").matches
  /** The text before the caret, while completions are wanted. */
  const [typed, setTyped] = createSignal("")
  const cursor = createCursor(createCompletion(page, { id, directory }, typed))
  const cannotSend = (): boolean => props.view.elsewhere || (!drafts.text(id).trim() && drafts.images(id).length === 0)
  const interrupt = (): Promise<unknown> => page.client().session.interrupt(id).catch(page.fail)
  let box: HTMLTextAreaElement | undefined

  onMount(() => hasKeyboard && box?.focus())
  createEffect(
    on(
      () => drafts.text(id),
      () => {
        box?.style.setProperty("height", "auto")
        box?.style.setProperty("height", `${box.scrollHeight}px`)
      },
    ),
  )

  function onInput(): void {
    if (!box) return
    page.directories.need(directory)
    drafts.setText(id, box.value)
    setTyped(box.value.slice(0, box.selectionStart))
  }

  function send(delivery: Delivery): void {
    setTyped("")
    if (!cannotSend()) props.onSubmit(delivery)
    if (hasKeyboard) box?.focus()
  }

  function complete({ value }: Choice): void {
    const end = typed().length
    const word = typed().split(/\s/).at(-1) ?? ""
    box?.setRangeText(value, end - word.length, end, "end")
    onInput()
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.isComposing || cursor.move(event)) return
    const { key, shiftKey, altKey, ctrlKey, metaKey } = event
    const choice = cursor.current()
    const enter = key === "Enter" && !shiftKey && (hasKeyboard || altKey || ctrlKey || metaKey)
    const typedOut = choice?.value.trim() === drafts.text(id)
    if (choice && ((key === "Tab" && !shiftKey) || (enter && !typedOut))) complete(choice)
    else if (enter) send(altKey ? "followup" : "steer")
    else if (key === "Escape" && choice) setTyped("")
    else if (key === "Escape" && !event.repeat && isBusy(props.view)) void interrupt()
    else return
    event.preventDefault()
  }

  function attach(event: Event, given: DataTransfer | null): void {
    if (!given?.files.length || given.types.includes("text/plain")) return
    event.preventDefault()
    for (const file of given.files) {
      readImage(file).then((image) => drafts.setImages(id, [...drafts.images(id), image]), page.fail)
    }
  }

  return (
    <div class="composer">
      <Show when={cursor.choices().length > 0}>
        <Options cursor={cursor} label="Completions" onChoose={complete} />
      </Show>
      <div class="row attachments">
        <For each={drafts.images(id)}>
          {(image, at) => (
            <>
              <Images images={[image]} />
              <IconButton
                icon="close"
                label="Remove the attachment"
                onClick={() => drafts.setImages(id, drafts.images(id).toSpliced(at(), 1))}
              />
            </>
          )}
        </For>
      </div>
      <textarea
        id="prompt"
        ref={box}
        rows={1}
        aria-label="Prompt"
        aria-autocomplete="list"
        aria-controls={cursor.id}
        aria-activedescendant={cursor.activeId()}
        placeholder={props.view.running ? "Steer this turn, or queue a follow-up" : "Ask Tenon to do something"}
        value={drafts.text(id)}
        onInput={onInput}
        onKeyDown={onKeyDown}
        onKeyUp={(event) => event.currentTarget.selectionStart !== typed().length && setTyped("")}
        onClick={() => setTyped("")}
        onBlur={() => setTyped("")}
        onPaste={(event) => attach(event, event.clipboardData)}
        onDrop={(event) => attach(event, event.dataTransfer)}
      />
      <div class="row">
        <small class="grow clip muted">
          <Show when={hasKeyboard}>
            <span class="wide-only">
              {props.view.running
                ? "Enter steers · Alt+Enter follows up · Esc stops"
                : "Enter sends · Shift+Enter for a new line"}
            </span>
          </Show>
        </small>
        <Show when={isBusy(props.view) && !props.view.elsewhere}>
          <button type="button" class="button danger" onClick={interrupt}>
            Stop
          </button>
        </Show>
        <Show when={props.view.running}>
          <button
            type="button"
            class="button"
            title="Sent when this turn ends"
            disabled={cannotSend()}
            onClick={[send, "followup"]}
          >
            Follow up
          </button>
        </Show>
        <button type="button" class="button primary" disabled={cannotSend()} onClick={[send, "steer"]}>
          {props.view.running ? "Steer" : "Send"}
        </button>
      </div>
    </div>
  )
}
