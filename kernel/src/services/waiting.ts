// The rules that permission requests and questionnaires share: the waiting fiber owns its entry in the host's slot,
// and each request gets exactly one outcome.
import * as Effect from "effect/Effect"
import type { Awaitable, Inbox } from "../contracts/slots.ts"
import { TenonError } from "../errors.ts"
import type { Core } from "../host/core.ts"
import { haltOf } from "../signals.ts"
import { newId } from "../text.ts"
import type { SessionFrame } from "./context.ts"

interface Waiting<Outcome> {
  /** Stores the request. */
  announce(): Promise<unknown>
  register(settle: (outcome: Outcome) => Promise<boolean>): Awaitable<void>
  withdraw(): Awaitable<void>
  /** Stores the outcome. */
  record(outcome: Outcome): Promise<unknown>
  cancelled(cause: string): Outcome
}

/** Throws the signal's `Halt` if that comes first. `registered` is called once clients can answer. */
export async function waitFor<Outcome>(
  { instance: { core }, signal }: SessionFrame,
  waiting: Waiting<Outcome>,
  registered?: () => void,
): Promise<Outcome> {
  signal.throwIfAborted()
  const outcome = Promise.withResolvers<Outcome>()
  outcome.promise.catch(() => {})
  let recording: Promise<unknown> | undefined
  const settle = async (value: Outcome): Promise<boolean> => {
    if (recording) return false
    recording = waiting.record(value)
    outcome.resolve(recording.then(() => value))
    await recording
    return true
  }
  const leave = async (): Promise<void> => {
    // Settling comes first, so that a reply which is already on its way is refused rather than lost.
    const settling = settle(waiting.cancelled(signal.aborted ? haltOf(signal).why : "closed"))
    await Promise.allSettled([settling, recording, (async () => waiting.withdraw())()])
  }
  const enter = async (): Promise<void> => {
    await waiting.announce()
    try {
      await waiting.register(settle)
    } catch (error) {
      await leave()
      throw error
    }
  }
  const attempt = <T>(run: () => Promise<T>): Effect.Effect<T, unknown> =>
    Effect.tryPromise({ try: run, catch: (error) => error })
  // Acquiring cannot be interrupted, and has its release attached before it ends.
  const fiber = Effect.acquireUseRelease(
    attempt(() => {
      const entering = enter().finally(() => core.registering.delete(entering))
      core.registering.add(entering)
      return entering.then(registered)
    }),
    () => attempt(() => outcome.promise),
    () => Effect.promise(leave),
  )
  try {
    return await Effect.runPromise(fiber, { signal })
  } catch (error) {
    throw signal.aborted ? haltOf(signal) : error
  }
}

/** The fields that every waiting request has. */
export function requestBase({ instance, log, call }: SessionFrame, prefix: string) {
  const { ancestors = [], root } = log.state.created
  const location = { directory: instance.place.directory }
  return {
    id: newId(prefix),
    session: log.id,
    location,
    ancestors,
    root,
    callId: call?.id,
    time: new Date().toISOString(),
  }
}

/** A client that has seen a request's event must find it in the slot, so these wait for registrations under way. */
export function inboxOf<Request, Reply>(core: Core, slot: Inbox<Request, Reply> | undefined): Inbox<Request, Reply> {
  const ready = async (): Promise<typeof slot> => {
    await Promise.allSettled(core.registering)
    return slot
  }
  return {
    list: async (filter) => (await ready())?.list(filter) ?? [],
    forSession: async (session) => (await ready())?.forSession(session) ?? [],
    get: async (id) => (await ready())?.get(id),
    async reply(id, reply) {
      if (!slot) throw new TenonError("not_found", `No request "${id}" is waiting.`)
      await (await ready())?.reply(id, reply)
    },
  }
}
