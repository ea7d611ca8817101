import type { PermissionReply, PermissionRequest } from "@tenon/sdk/client"
import { For, type JSX, Show } from "solid-js"
import { usePage } from "../page.ts"
import { Diff } from "../parts/diff.tsx"
import { Visible } from "../parts/visible.tsx"

const DIFF_LINES = 60

interface Props {
  readonly request: PermissionRequest
  readonly onReply: (reply: PermissionReply) => void
}

export function Permission(props: Props): JSX.Element {
  const { answers, setAnswers } = usePage()
  const { id } = props.request
  const message = (): string => answers[id]?.[0]?.text ?? ""
  const unshown = (): readonly string[] => {
    const { resources, preview } = props.request
    return resources.filter((resource) => preview?.kind !== "command" || !preview.text.includes(resource))
  }
  // The second click of a double click would land on the next request.
  const allow = (reply: "once" | "always", { detail }: MouseEvent): void =>
    void (detail < 2 && props.onReply({ reply }))
  function reject(event: SubmitEvent): void {
    event.preventDefault()
    props.onReply({ reply: "reject", message: message().trim() || undefined })
  }
  return (
    <form onSubmit={reject}>
      <Show when={unshown().length > 0}>
        <p class="exact resources">
          <Visible text={unshown().join("\n")} />
        </p>
      </Show>
      <Show when={props.request.preview}>
        {(preview) => (
          <Show when={preview().kind !== "diff"} fallback={<Diff diff={preview().text} most={DIFF_LINES} />}>
            <pre class="exact preview" classList={{ command: preview().kind === "command" }}>
              <Visible text={preview().text} />
            </pre>
          </Show>
        )}
      </Show>
      <dl>
        <For
          each={[
            ["Tool", props.request.tool],
            ["Why", props.request.reason],
          ].filter(([, text]) => text)}
        >
          {([term, text = ""]) => (
            <>
              <dt>{term}</dt>
              <dd>
                <Visible text={text} />
              </dd>
            </>
          )}
        </For>
        <Show when={props.request.save.length > 0}>
          <dt>Always saves</dt>
          <dd>
            <For each={props.request.save}>
              {({ action, resource }) => (
                <code class="exact">
                  <Visible text={`${action} ${resource}`} />
                </code>
              )}
            </For>
          </dd>
        </Show>
      </dl>
      <div class="row actions">
        <button type="button" class="button primary" onClick={[allow, "once"]}>
          Allow once
        </button>
        <Show when={props.request.save.length > 0}>
          <button type="button" class="button" onClick={[allow, "always"]}>
            Always allow
          </button>
        </Show>
        <div class="row rejection">
          <input
            aria-label="What to do instead"
            placeholder="Or say what to do instead"
            value={message()}
            onInput={(event) => setAnswers(id, [{ selected: [], text: event.currentTarget.value }])}
          />
          <button type="submit" class="button danger" onClick={(event) => event.detail > 1 && event.preventDefault()}>
            Reject
          </button>
        </div>
      </div>
    </form>
  )
}
