import { messageOf } from "@tenon/sdk"

/** What happened, by name. It shows that a harness met what it is meant to meet. */
export type Tally = Record<string, number>
export type Count = (name: string, amount?: number) => void

export const counter =
  (tally: Tally): Count =>
  (name, amount = 1) => {
    tally[name] = (tally[name] ?? 0) + amount
  }

export interface Harness {
  /** The entry of the tally that a count refers to. */
  readonly unit: string
  readonly fullCount: number
  /** Why it cannot run on this machine, if so. */
  unavailable?(): string | undefined
  /** Throws if the product broke a promise. All its choices follow from the seed. */
  runCase(seed: number, count: Count): Promise<void>
}

export interface Result {
  readonly tally: Tally
  readonly failures: readonly { readonly seed: number; readonly message: string }[]
}

/** A clean-up that fails too must not hide the first error. */
const describe = (error: unknown): string =>
  error instanceof SuppressedError ? `${describe(error.suppressed)}\nThen: ${describe(error.error)}` : messageOf(error)

const MOST_FAILURES = 5
const CASE_MS = 180_000

/** Runs the cases `seed`, `seed + 1` and so on, until `total` of the harness's unit are done. */
export async function runHarness(harness: Harness, seed: number, total: number): Promise<Result> {
  const tally: Tally = {}
  const count = counter(tally)
  const failures: Result["failures"][number][] = []
  for (let next = seed; (tally[harness.unit] ?? 0) < total && failures.length < MOST_FAILURES; next++) {
    const { promise: broken, reject } = Promise.withResolvers<never>()
    const stray = (error: unknown): void => reject(new Error(`Unhandled rejection: ${messageOf(error)}`))
    const timer = setTimeout(() => reject(new Error("It hangs.")), CASE_MS)
    process.on("unhandledRejection", stray)
    try {
      await Promise.race([harness.runCase(next, count), broken])
    } catch (error) {
      failures.push({ seed: next, message: describe(error) })
    } finally {
      clearTimeout(timer)
      process.off("unhandledRejection", stray)
    }
  }
  return { tally, failures }
}

export function check(condition: unknown, problem: string): asserts condition {
  if (!condition) throw new Error(problem)
}

const NOT_FOR_USERS = /^\s+at .*:\d+|\b(?:Type|Range|Reference|Syntax)Error\b|is not an? (?:function|object)|\[object /m

export const checkClear = (text: string): void => check(!NOT_FOR_USERS.test(text), `Not a clear error:\n${text}`)
