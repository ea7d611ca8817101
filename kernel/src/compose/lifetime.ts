import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Scope from "effect/Scope"
import type { Diagnostic } from "../contracts/context.ts"
import type { SlotName, Slots } from "../contracts/slots.ts"
import { messageOf, TenonError } from "../errors.ts"
import { type Loaded, label } from "./stack.ts"

type OnClose = (cleanUp: () => unknown) => void

/** The scope of a host or an instance. What plugins acquire in it is released in reverse order. */
export class Lifetime {
  readonly #scope = Scope.makeUnsafe("sequential")
  readonly #report: (diagnostic: Diagnostic) => void

  constructor(report: (diagnostic: Diagnostic) => void) {
    this.#report = report
  }

  /** Builds one plugin's layer. If it fails, what it had acquired is released at once. */
  async build(loaded: Loaded, acquire: (onClose: OnClose) => Promise<void>): Promise<void> {
    const layer = Layer.effectDiscard(
      Effect.flatMap(Effect.scope, (scope) =>
        Effect.tryPromise({
          try: () =>
            acquire((cleanUp) => void Effect.runFork(Scope.addFinalizer(scope, this.#release(loaded, cleanUp)))),
          catch: (cause) =>
            new TenonError("config", `Plugin ${label(loaded)} failed to load: ${messageOf(cause)}`, { cause }),
        }),
      ),
    )
    await Effect.runPromise(Layer.buildWithScope(layer, this.#scope))
  }

  close(): Promise<void> {
    return Effect.runPromise(Scope.close(this.#scope, Exit.void))
  }

  #release({ plugin }: Loaded, cleanUp: () => unknown): Effect.Effect<void> {
    return Effect.promise(async () => {
      try {
        await cleanUp()
      } catch (error) {
        const message = `Plugin "${plugin.name}" failed to clean up: ${messageOf(error)}`
        this.#report({ level: "warning", plugin: plugin.name, message })
      }
    })
  }
}

const inbox = ["register", "withdraw", "list", "forSession", "get", "reply"] as const
const METHODS: { readonly [K in SlotName]: readonly (keyof Slots[K])[] } = {
  contextLoader: ["load"],
  compactor: ["compact"],
  capabilityIndex: ["build"],
  permissionPolicy: ["evaluate"],
  sandbox: ["wrap"],
  permissionLedger: inbox,
  interactions: inbox,
  sessionStore: ["create", "open", "read", "get", "list", "delete"],
}

/** Puts a plugin's filler into `slots`. Plugins are loaded without type checking, so its shape is checked here. */
export async function fill<K extends SlotName, Setup>(
  slots: Partial<Slots>,
  slot: K,
  given: Slots[K] | ((context: Setup) => Slots[K] | Promise<Slots[K]>) | undefined,
  context: Setup,
): Promise<void> {
  const filler = typeof given === "function" ? await given(context) : given
  const missing = METHODS[slot].find((method) => typeof filler?.[method] !== "function")
  if (missing !== undefined) throw new Error(`its ${slot} has no method "${String(missing)}".`)
  slots[slot] = filler
}
