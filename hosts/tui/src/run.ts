import { once } from "node:events"
import { setImmediate } from "node:timers/promises"
import { print } from "@tenon/headless"
import { TenonError } from "@tenon/sdk"
import { ClientError } from "@tenon/sdk/client"
import { type Mounted, mount } from "./mount.tsx"
import type { TuiOptions } from "./options.ts"
import type { Ending, Endings } from "./terminal/endings.ts"
import { closeScreen, openScreen } from "./terminal/screen.ts"

/** How long plugins, or a server, get to let go. */
const CLOSE_DEADLINE_MS = 6000

function forTheUser(error: unknown): unknown {
  if (!(error instanceof ClientError)) return error
  if (error.code === "unauthorized") {
    const remedy = "Attach with the whole link that tenon serve printed, or set TENON_TOKEN."
    return new TenonError("config", `The server's token is missing or wrong. ${remedy}`)
  }
  const usersToFix = ["config", "invalid", "not_found", "forbidden"].includes(error.code)
  return new TenonError(usersToFix ? "invalid" : "internal", error.message)
}

export async function runTui(options: TuiOptions, endings: Endings): Promise<number> {
  const screen = await openScreen()
  const { renderer } = screen
  endings.lent = () => renderer.controlState === "explicit_suspended"
  renderer.on("render:error", ({ error }) => endings.end({ error }))
  // OpenTUI destroys itself when it cannot write.
  renderer.on("destroy", () => endings.end({ status: 1 }))
  let mounted: Mounted | undefined
  let ending: Ending
  try {
    mounted = await mount(screen, options, () => endings.end({ status: 0 }))
    // The editor is on the screen, with what was typed meanwhile, before booting holds the thread.
    const drawn = once(renderer, "frame")
      .then(() => setImmediate())
      .then(() => renderer.idle())
    renderer.requestRender()
    const early = await Promise.race([endings.first, drawn])
    if (!early) mounted.start().catch((error) => endings.end({ error }))
    ending = await endings.first
  } catch (error) {
    ending = { error }
  }
  const farewell = mounted?.farewell() ?? []
  await closeScreen(screen)
  const late = Promise.withResolvers<void>()
  const timer = setTimeout(late.resolve, CLOSE_DEADLINE_MS)
  await Promise.race([mounted?.close(), late.promise]).finally(() => {
    clearTimeout(timer)
    for (const line of farewell) print(line)
  })
  if ("error" in ending) throw forTheUser(ending.error)
  return ending.status
}
