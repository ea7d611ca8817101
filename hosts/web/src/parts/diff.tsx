import { diffRows } from "@tenon/sdk/client"
import { createMemo, createSignal, Index, type JSX, Show } from "solid-js"
import { plural } from "../text.ts"
import { Visible } from "./visible.tsx"

const STEP = 2000

export function Diff(props: { diff: string; most: number }): JSX.Element {
  const rows = createMemo(() => diffRows(props.diff.replaceAll("\r\n", "\n")))
  const [most, setMost] = createSignal(props.most)
  return (
    <div class="diff">
      <Index each={rows().slice(0, most())}>
        {(row) => (
          <div
            classList={{ added: row().sign === "+", removed: row().sign === "-", muted: row().number === undefined }}
          >
            <span class="number">{row().number}</span>
            <span class="sign">{row().number === undefined ? "" : row().sign}</span>
            <span class="exact">
              <Visible text={row().text} />
            </span>
          </div>
        )}
      </Index>
      <Show when={rows().length > most()}>
        <button type="button" class="more" onClick={() => setMost(most() + STEP)}>
          {plural(rows().length - most(), "more line")}
        </button>
      </Show>
    </div>
  )
}
