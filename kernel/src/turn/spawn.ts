import type { SessionHandle, TurnOutcome } from "../contracts/context.ts"
import { isEvent } from "../contracts/events.ts"
import { textOf } from "../contracts/messages.ts"
import { Halt } from "../errors.ts"
import { createSession } from "../host/sessions.ts"
import type { SessionLog } from "../log/session-log.ts"
import { profileOf, type SessionFrame } from "../services/context.ts"
import { modelName } from "../services/models.ts"
import { haltOf } from "../signals.ts"
import { Runner, submitPrompt } from "./runner.ts"

/** The child has its parent's instance, profile and mode, and so exactly its rights. */
export async function spawn(frame: SessionFrame, prompt: string): ReturnType<SessionHandle["spawn"]> {
  const { instance, log: parent, call, signal } = frame
  const open = call && parent.state.round?.calls.get(call.id)
  const id = (open && !spawnedHere.has(open) && open.child) || (await createChild(frame))
  if (open) spawnedHere.add(open)
  const log = instance.core.log(id)
  return log.hold(async () => {
    const child = { instance, log, signal: instance.signal }
    signal.throwIfAborted()
    // The key makes this harmless when the call is resumed.
    await submitPrompt(child, { text: prompt, key: "spawn" })
    const runner = Runner.wake(child, "turns")
    const stop = (): void => void runner.interrupt(haltOf(signal))
    if (signal.aborted) stop()
    signal.addEventListener("abort", stop)
    const outcome =
      (await runner.finished.finally(() => signal.removeEventListener("abort", stop))) ?? (await lastOutcome(log))
    if (outcome.reason === "parked" || (signal.aborted && haltOf(signal).why === "closed")) {
      if (open) spawnedHere.delete(open)
      throw signal.aborted ? haltOf(signal) : new Halt("parked")
    }
    if (open?.billed !== id)
      await parent.append("usage.recorded", { source: id, usage: log.state.usage, cost: log.state.cost })
    signal.throwIfAborted()
    return { ...outcome, session: id }
  })
}

/** Calls that have spawned in this run, and so get a new child if they spawn again. */
const spawnedHere = new WeakSet<object>()

async function createChild(frame: SessionFrame): Promise<string> {
  const { instance, log, call } = frame
  const settings = { ...log.state.settings, model: modelName(frame), profile: profileOf(frame).name }
  const options = { ...settings, directory: instance.place.directory, parent: log.id }
  const { id } = await createSession(instance.core, options, log.state.created.root ?? log.id)
  await log.append("session.spawned", { session: id, callId: call?.id })
  return id
}

/** The child had finished before its parent's process died. */
async function lastOutcome(log: SessionLog): Promise<TurnOutcome> {
  const events = await log.read()
  const ending = events.findLast((event) => isEvent(event, "turn.finished"))?.data ?? { reason: "interrupted" }
  return {
    ...ending,
    text: textOf(events.findLast((event) => isEvent(event, "assistant.message"))?.data.content ?? []),
  }
}
