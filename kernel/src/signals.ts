import { Halt } from "./errors.ts"

/** Settles with `work`, or rejects `graceMs` after the abort, so that code which ignores its signal cannot hang a turn. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal, graceMs = 0): Promise<T> {
  return new Promise((resolve, reject) => {
    let timer: ReturnType<typeof setTimeout> | undefined
    const giveUp = (): void => {
      timer = setTimeout(() => reject(signal.reason), graceMs)
    }
    if (signal.aborted) giveUp()
    else signal.addEventListener("abort", giveUp, { once: true })
    work.then(resolve, reject).finally(() => {
      clearTimeout(timer)
      signal.removeEventListener("abort", giveUp)
    })
  })
}

/** A delay that does not fit 32 bits would make the timer fire at once. */
export const startTimer = (ms: number, fire: () => void): ReturnType<typeof setTimeout> =>
  setTimeout(fire, Math.min(ms, 2 ** 31 - 1))

export async function sleep(ms: number, signal: AbortSignal): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>()
  const timer = startTimer(ms, resolve)
  await abortable(promise, signal).finally(() => clearTimeout(timer))
}

/** A controller that follows `parent` until it is disposed of. `AbortSignal.any` would pile up on a long-lived parent. */
export function childController(parent: AbortSignal): AbortController & Disposable {
  const controller = new AbortController()
  const follow = (): void => controller.abort(parent.reason)
  if (parent.aborted) follow()
  else parent.addEventListener("abort", follow, { once: true })
  return Object.assign(controller, { [Symbol.dispose]: () => parent.removeEventListener("abort", follow) })
}

export const haltOf = (signal: AbortSignal): Halt =>
  signal.reason instanceof Halt ? signal.reason : new Halt("interrupted")
