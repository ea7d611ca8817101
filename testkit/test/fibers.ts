import * as Effect from "effect/Effect"

/** Counts the fibers of this process that have run and not ended. Effect keeps no list, so their class is watched. */
export function watchFibers() {
  const prototype = Object.getPrototypeOf(Effect.runFork(Effect.void))
  const { evaluate } = prototype
  const live = new Set()
  prototype.evaluate = function (effect) {
    live.add(this)
    return evaluate.call(this, effect)
  }
  return {
    count() {
      for (const fiber of live) if (fiber.pollUnsafe()) live.delete(fiber)
      return live.size
    },
    [Symbol.dispose]() {
      prototype.evaluate = evaluate
    },
  }
}
