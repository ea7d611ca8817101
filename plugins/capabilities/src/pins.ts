import { type Context, type Diagnostic, messageOf, type SessionContext, TenonError } from "@tenon/sdk"
import { resolveId } from "./entries.ts"

const badPin = (pin: string, error: unknown): Diagnostic => ({
  level: "warning",
  message: `The pin "${pin}" is not active: ${
    error instanceof TenonError && error.code === "not_found"
      ? "nothing has that id, or its server has not started yet."
      : messageOf(error)
  }`,
  remedy: 'Find the id with tenon search, and correct "pin" in the configuration.',
})

/** Runs at each turn's start, so a pin whose server was late joins then. */
export async function activatePins(context: SessionContext): Promise<void> {
  if (context.profile.capabilities === false) return
  for (const pin of context.config.pin ?? []) {
    try {
      await context.capabilities.activate(await resolveId(pin, context, { userOnly: true }))
    } catch (error) {
      context.signal.throwIfAborted()
      context.report(badPin(pin, error))
    }
  }
}

export async function checkPins(context: Context): Promise<Diagnostic[]> {
  const { pin: pins = [] } = context.config
  if (pins.length === 0 || context.profile.capabilities === false) return []
  const ids = new Set((await context.capabilities.list({ wait: true, userOnly: true })).map(({ id }) => id))
  const problems: Diagnostic[] = []
  for (const pin of pins) {
    try {
      if (!ids.has(await resolveId(pin, context, { userOnly: true }))) {
        problems.push({ ...badPin(pin, ""), message: `The pin "${pin}" names nothing that is there and allowed.` })
      }
    } catch (error) {
      problems.push(badPin(pin, error))
    }
  }
  return problems
}
