// One model request, with its idle timer and bounded retries.
import type { SessionHandle } from "../contracts/context.ts"
import type { ModelAnswer, ModelEvent, ModelRequest } from "../contracts/model.ts"
import { blame, ModelError } from "../errors.ts"
import { checkRequest, describeRequest } from "../log/request.ts"
import { makeContext, type SessionFrame } from "../services/context.ts"
import { costOf, modelName, type ResolvedModel, resolveModel } from "../services/models.ts"
import { abortable, childController, sleep, startTimer } from "../signals.ts"
import { redact } from "../text.ts"

const RETRY = { attempts: 5, firstWaitMs: 500, maxWaitSeconds: 60, idleSeconds: 300 }

export interface Watcher {
  onEvent(event: ModelEvent): void
  onRetry(): void
}

export async function callModel(
  frame: SessionFrame,
  model: ResolvedModel,
  request: ModelRequest,
  watcher?: Watcher,
): Promise<ModelAnswer> {
  checkRequest(request)
  const { attempts, firstWaitMs, maxWaitSeconds, idleSeconds } = { ...RETRY, ...frame.instance.config.retry }
  for (let attempt = 1; ; attempt++) {
    try {
      return await blame(model.plugin, "to call the model", () =>
        streamOnce(frame, model, request, idleSeconds, watcher),
      )
    } catch (error) {
      frame.signal.throwIfAborted()
      if (error instanceof Error) error.message = redact(error.message, frame.instance.secrets)
      if (!(error instanceof ModelError) || error.kind !== "transient") throw error
      const { message: reason, retryAfterMs } = error
      if (retryAfterMs !== undefined && retryAfterMs > maxWaitSeconds * 1000) {
        const reset = new Date(Date.now() + Math.min(retryAfterMs, 1e12)).toISOString()
        throw new ModelError("fatal", `${reason} The provider says to wait until ${reset}.`)
      }
      if (attempt >= attempts) throw new ModelError("fatal", `${reason} (tried ${attempt} times)`)
      const backoff = firstWaitMs * 2 ** (attempt - 1) * (0.75 + Math.random() / 2)
      const waitMs = Math.round(retryAfterMs ?? Math.min(backoff, maxWaitSeconds * 1000))
      watcher?.onRetry()
      await frame.log.append("model.retried", { attempt, attempts, waitMs, reason })
      await sleep(waitMs, frame.signal)
    }
  }
}

async function streamOnce(
  frame: SessionFrame,
  { provider, plugin }: ResolvedModel,
  request: ModelRequest,
  idleSeconds: number,
  watcher: Watcher | undefined,
): Promise<ModelAnswer> {
  frame.signal.throwIfAborted()
  using controller = childController(frame.signal)
  const { signal } = controller
  const stalled = (): void =>
    controller.abort(new ModelError("transient", `The model sent nothing for ${idleSeconds} s.`))
  const timer = startTimer(idleSeconds * 1000, stalled)
  const consume = async (): Promise<ModelAnswer> => {
    let answer: ModelAnswer | undefined
    for await (const event of provider.stream(request, makeContext({ ...frame, signal }, plugin))) {
      signal.throwIfAborted()
      timer.refresh()
      if (event.type === "done") answer = event
      else watcher?.onEvent(event)
    }
    if (!answer) throw new ModelError("transient", "The answer was cut off before its end.")
    return answer
  }
  try {
    return await abortable(consume(), signal)
  } catch (error) {
    throw signal.aborted ? signal.reason : error
  } finally {
    clearTimeout(timer)
  }
}

/** A plugin's own call. It streams nothing to clients, and is logged outside the conversation. */
export async function complete(
  frame: SessionFrame,
  plugin: string,
  given: Parameters<SessionHandle["complete"]>[0],
): Promise<ModelAnswer> {
  const model = resolveModel(frame.instance, modelName(frame))
  const { name, maxOutputTokens, prices } = model.info
  const request: ModelRequest = {
    system: "",
    tools: [],
    ...given,
    session: frame.log.id,
    model: name.slice(name.indexOf("/") + 1),
    maxOutputTokens: Math.min(maxOutputTokens, given.maxOutputTokens ?? 4096),
  }
  const { content, stop, usage } = await callModel(frame, model, request)
  const said = content.flatMap((part) => (part.type === "reasoning" ? [] : { ...part, native: undefined }))
  const call = { ...(await describeRequest(frame.log.state, request)), content: said, stop }
  await frame.log.append("usage.recorded", { source: plugin, usage, cost: costOf(usage, prices), call })
  return { content, stop, usage }
}
