// Every way in which the interface can end leads here, so that one path restores the terminal.
import { constants } from "node:os"

export type Ending = { readonly status: number } | { readonly error: unknown }

export interface Endings extends Disposable {
  /** The first one counts. */
  readonly first: Promise<Ending>
  end(ending: Ending): void
  /** While another program has the terminal, Ctrl+C and Ctrl+\ are meant for it. */
  lent: () => boolean
}

export function watchEndings(): Endings {
  const { promise: first, resolve: end } = Promise.withResolvers<Ending>()
  const onSignal = (name: NodeJS.Signals): void => {
    if ((name !== "SIGINT" && name !== "SIGQUIT") || !endings.lent()) end({ status: 128 + constants.signals[name] })
  }
  const onError = (error: unknown): void => end({ error })
  const onHangUp = (): void => onSignal("SIGHUP")
  const signals = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const
  const listen = (method: "on" | "off"): void => {
    const events: NodeJS.EventEmitter = process
    for (const name of signals) events[method](name, onSignal)
    for (const name of ["uncaughtException", "unhandledRejection"]) events[method](name, onError)
    for (const name of ["end", "error"]) process.stdin[method](name, onHangUp)
  }
  const endings: Endings = { first, end, lent: () => false, [Symbol.dispose]: () => listen("off") }
  listen("on")
  return endings
}
