import { join } from "node:path"
import { render } from "@opentui/solid"
import { tenonHome } from "@tenon/sdk/host"
import { createSignal, type JSX, Show } from "solid-js"
import { App } from "./app.tsx"
import type { Draft } from "./editor/editor.tsx"
import { History } from "./editor/history.ts"
import type { TuiOptions } from "./options.ts"
import { Visit } from "./session/visit.ts"
import type { Ending } from "./terminal/endings.ts"
import type { Screen } from "./terminal/screen.ts"
import { createUi, UiContext } from "./ui.ts"

export interface Mounted {
  /** Boots the host. It holds the thread for a while, so draw first. */
  start(): Promise<void>
  /** What to print once the screen is gone. */
  farewell(): string[]
  close(): Promise<void>
}

/** Draws the interface on a screen, and hands it what was typed so far. */
export async function mount(screen: Screen, options: TuiOptions, end: (ending: Ending) => void): Promise<Mounted> {
  const env = options.env ?? process.env
  const history = new History(join(tenonHome(env), "history.jsonl"))
  const mounted = Promise.withResolvers<Mounted>()

  function Root(): JSX.Element {
    const ui = createUi(screen, env)
    const [visit] = createSignal(new Visit(ui, options, () => undefined))
    let draft: Draft | undefined
    mounted.resolve({
      start: () => visit().start(),
      farewell() {
        const [unsent, command] = [draft?.text().trim(), visit().resumeCommand]
        return [...(unsent ? [`Not sent: ${unsent}`] : []), ...(command ? [`To resume: ${command}`] : [])]
      },
      close: () => visit().close(),
    })
    return (
      <UiContext.Provider value={ui}>
        <Show when={visit()} keyed>
          {(shown) => (
            <App
              conversation={shown.conversation}
              history={history}
              localDirectory={options.attach && process.cwd()}
              needModel={() => shown.setUpModel()}
              quit={() => end({ status: 0 })}
              onDraft={(given) => {
                draft = given
              }}
            />
          )}
        </Show>
      </UiContext.Provider>
    )
  }

  await render(Root, screen.renderer)
  screen.input.start()
  return mounted.promise
}
