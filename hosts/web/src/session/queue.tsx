import { type QueuedInput, type SessionView, typedAs } from "@tenon/sdk/client"
import { For, type JSX } from "solid-js"
import { usePage } from "../page.ts"

export function Queue(props: { view: SessionView }): JSX.Element {
  const { client, drafts, fail } = usePage()
  const { id } = props.view
  async function takeBack(input: QueuedInput): Promise<void> {
    const { withdrawn } = await client().session.withdraw(id, input.id)
    if (withdrawn) drafts.restore(id, typedAs(input), input.images)
    document.getElementById("prompt")?.focus()
  }
  return (
    <ul class="queue" aria-label="Queued input">
      <For each={props.view.queue}>
        {(input) => (
          <li class="row">
            <span class="tag">{input.command ? "Command" : input.delivery === "steer" ? "Steer" : "Follow-up"}</span>
            <span class="grow clip">{typedAs(input)}</span>
            <button type="button" class="quiet" onClick={() => takeBack(input).catch(fail)}>
              Take back
            </button>
          </li>
        )}
      </For>
    </ul>
  )
}
