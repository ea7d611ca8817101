import type { TurnOutcome } from "../contracts/context.ts"
import type { ImagePart } from "../contracts/messages.ts"
import { describeError, Halt, TenonError } from "../errors.ts"
import type { SessionState } from "../log/state.ts"
import { profileOf, type SessionFrame } from "../services/context.ts"
import { modelName, resolveModel } from "../services/models.ts"
import { childController } from "../signals.ts"
import { newId } from "../text.ts"
import { takeCommand } from "./commands.ts"
import { tellDiagnostics } from "./configure.ts"
import { runTurn } from "./turn.ts"

export interface Prompt {
  readonly text: string
  readonly images?: readonly ImagePart[]
  /** During a turn, `steer` goes in at the next round and `followup`, the default, after the turn. */
  readonly delivery?: "steer" | "followup"
  readonly key?: string
}

export interface PromptTicket {
  readonly id: string
  /** Resolves when the session is idle again, with its last turn's outcome if one ran. It never rejects. */
  readonly outcome: Promise<TurnOutcome | undefined>
}

/** A command leaves waiting prompts and an unfinished turn as they are; a prompt or a resume takes them up. */
type Work = "commands" | "turns"

export async function submitPrompt(frame: SessionFrame, prompt: Prompt): Promise<PromptTicket> {
  const { text, images, delivery = "followup", key } = prompt
  const { log } = frame
  if (text.trim() === "" && !images?.length) throw new TenonError("invalid", "The prompt's text is empty.")
  resolveModel(frame.instance, modelName(frame))
  profileOf(frame)
  const id = newId("inp")
  const fresh = await log.appendIf(({ inputKeys }) => key === undefined || !inputKeys.has(key), "input.queued", {
    id,
    text,
    images,
    delivery,
    key,
  })
  if (fresh) return { id, outcome: Runner.wake(frame, "turns", id).finished }
  const outcome = frame.instance.core.runners.get(log.id)?.finished ?? Promise.resolve(undefined)
  return { id: log.state.inputKeys.get(key ?? "") ?? id, outcome }
}

export const resume = (frame: SessionFrame): Omit<PromptTicket, "id"> => ({
  outcome: Runner.wake(frame, "turns").finished,
})

const awaitsAnswer = ({ round, groups }: SessionState): boolean =>
  round !== undefined || (groups.at(-1)?.messages.at(-1)?.role ?? "assistant") !== "assistant"

/** Works through one session's queue. There is at most one for a session, and it keeps the instance open. */
export class Runner {
  /** Never rejects. */
  readonly finished: Promise<TurnOutcome | undefined>
  #frame: SessionFrame
  #wanted?: Work
  /** The first prompt that was sent to this runner, as opposed to those that it found in the queue. */
  #sent?: string
  #controller?: AbortController
  #outcome?: TurnOutcome
  #stopped: Promise<unknown> = Promise.resolve()

  private constructor(frame: SessionFrame, work: Work) {
    this.#frame = frame
    this.#wanted = work
    this.finished = this.#run()
  }

  static wake({ instance, log }: SessionFrame, work: Work, prompt?: string): Runner {
    const frame = { instance, log, signal: instance.signal }
    const runner = instance.core.runners.get(log.id) ?? new Runner(frame, work)
    instance.core.runners.set(log.id, runner)
    instance.core.instances.keep(instance, runner.finished)
    // The instance may have been closed and booted again while the runner was stopping.
    if (!instance.signal.aborted) runner.#frame = frame
    if (runner.#wanted !== "turns") runner.#wanted = work
    runner.#sent ??= prompt
    return runner
  }

  async interrupt(halt = new Halt("interrupted")): Promise<void> {
    this.#wanted = undefined
    this.#controller?.abort(halt)
    await this.#stopped
  }

  get #hasWork(): boolean {
    return this.#wanted !== undefined && !this.#frame.signal.aborted
  }

  async #run(): Promise<TurnOutcome | undefined> {
    const { log, instance } = this.#frame
    const { runners } = instance.core
    let error: TurnOutcome["error"]
    try {
      // Releasing the log takes a moment, in which more work may come.
      do await log.hold(() => this.#drainAll())
      while (this.#hasWork)
    } catch (cause) {
      error = describeError(cause)
      this.#outcome = { reason: "failed", text: "", error }
    }
    runners.delete(log.id)
    log.emit({ type: "session.idle", session: log.id, data: { error } })
    return this.#outcome
  }

  async #drainAll(): Promise<void> {
    while (this.#hasWork) {
      using controller = childController(this.#frame.signal)
      this.#controller = controller
      const draining = this.#drain({ ...this.#frame, signal: controller.signal })
      this.#stopped = draining.catch(() => {})
      await draining
    }
    // A command that a stopped turn left behind would surprise the user when the next prompt ran it.
    const { log } = this.#frame
    for (const { id, command } of log.state.queue) {
      if (command !== undefined) await log.appendIf(() => !this.#hasWork, "input.withdrawn", { id })
    }
  }

  async #drain(frame: SessionFrame): Promise<void> {
    const { log, signal } = frame
    let turns = false
    let resuming = false
    while (!signal.aborted) {
      if (this.#wanted === "turns" && !turns) [turns, resuming] = [true, log.state.unfinished]
      this.#wanted = undefined
      const input = log.state.queue.find(({ command }) => turns || command !== undefined)
      if (input?.command !== undefined) {
        await takeCommand({ ...frame, safePoint: "idle" }, input.id, input.command, input.text)
        await tellDiagnostics(frame)
        await log.flush()
        continue
      }
      if (!input && !resuming) return
      // A follow-up that was queued behind the unfinished turn goes on waiting for its end.
      const waits = resuming && input?.id !== this.#sent && awaitsAnswer(log.state)
      resuming = false
      this.#outcome = await runTurn(frame, waits ? undefined : input)
      // With calls still open or a full disk, the next prompt would meet the same obstacle.
      if (log.state.unfinished && !signal.aborted) {
        this.#wanted = undefined
        return
      }
    }
  }
}
