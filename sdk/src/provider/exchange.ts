// A request, sent again at once where the server's refusal says how to mend it. Waiting is the kernel's job.
import { type Context, type ModelAnswer, ModelError, type ModelProvider, type ModelRequest } from "@tenon/kernel"
import { classify, isOverflow, isRateLimit, isTooLarge } from "./classify.ts"
import type { Target } from "./endpoint.ts"
import { type Failure, failureOf, quote } from "./failure.ts"
import { Legaliser } from "./legal.ts"
import { limitThatFits, modelLimitIn } from "./output-limit.ts"
import { sendOnce } from "./send.ts"
import type { Wire } from "./types.ts"

const MOST_SENDS = 8
const MOST_LOWERINGS = 3
const DEFERRAL_REFUSED = /defer_loading|tool_reference|additional_tools/
const REASONING_REFUSED =
  /invalid_encrypted_content|bound to a different conversation|invalid .?signature|type 'reasoning'|'rs_\w+' not found|reasoning_(content|details)|thinking.? blocks?/i
const IMAGE_REFUSED = /\bimage|multimodal|support vision/i

/** What a server's refusals have taught about one model, at one effort, in one session. */
interface Lessons {
  readonly without: Set<string>
  outputLimit: number
}

export function streamOver(wire: Wire, target: Target, describe: ModelProvider["describe"]): ModelProvider["stream"] {
  const legalisers = new Map<string, Legaliser>()
  const learned = new Map<string, Lessons>()
  const fallbacks = Object.entries<NonNullable<Wire["fallbacks"]>[string]>({
    ...wire.fallbacks,
    deferral: { when: DEFERRAL_REFUSED },
  })

  /** One for each model, since another may take the images that this one refused. */
  function legaliserFor(model: string): Legaliser {
    const legaliser = legalisers.get(model) ?? new Legaliser(target.name, wire.legalId)
    legalisers.set(model, legaliser)
    return legaliser
  }

  /** True if the next send will differ in a way that answers the refusal. */
  function mend(
    failure: Failure,
    { messages, model, maxOutputTokens }: ModelRequest,
    lessons: Lessons,
    context: Context,
  ): boolean {
    const { signal } = failure
    const legaliser = legaliserFor(model)
    const warn = (what: string): true => {
      const message = `${target.name}/${model}: ${what} The provider said: ${quote(failure.message, target.endpoint)}`
      context.report({ level: "warning", message })
      return true
    }
    const limit = modelLimitIn(signal)
    if (limit && limit < Math.min(maxOutputTokens, lessons.outputLimit)) {
      lessons.outputLimit = limit
      return true
    }
    if (isTooLarge(failure)) {
      const newest = messages.findLastIndex(({ role }) => role === "assistant")
      const shed = legaliser.shed("image", messages.slice(0, newest + 1)) || legaliser.shed("image", messages)
      return shed && warn("The request was too large, so images were left out.")
    }
    if (isOverflow(failure)) return false
    const [feature, fallback] =
      fallbacks.find(([name, { when }]) => !lessons.without.has(name) && when.test(signal)) ?? []
    if (feature) {
      lessons.without.add(feature)
      return fallback?.warning ? warn(fallback.warning) : true
    }
    if (REASONING_REFUSED.test(signal) && legaliser.shed("reasoning", messages)) return true
    return IMAGE_REFUSED.test(signal) && legaliser.shed("image", messages) && warn("Images were left out.")
  }

  /** An answer that had no room to begin. One that began is kept, and its usage makes the kernel compact. */
  function foundNoRoom({ stop, content, usage }: ModelAnswer, model: string, { config }: Context): boolean {
    if (stop !== "length" || content.some((part) => part.type !== "reasoning" && (part.type !== "text" || part.text)))
      return false
    const window =
      config.contextWindow ?? config.models?.[`${target.name}/${model}`]?.contextWindow ?? describe(model).contextWindow
    return usage.input + usage.cacheRead + usage.cacheWrite + usage.output >= window * 0.99
  }

  return async function* stream(request, context) {
    const key = `${request.session} ${request.model} ${request.effort}`
    const lessons = learned.get(key) ?? { without: new Set(), outputLimit: Number.POSITIVE_INFINITY }
    let [room, lowerings, shown] = [request.maxOutputTokens, 0, false]
    for (let sends = 1; ; sends++) {
      const { without } = lessons
      const maxOutputTokens = Math.min(room, lessons.outputLimit)
      try {
        const legal = legaliserFor(request.model).request(request, !without.has("deferral"))
        for await (const event of sendOnce(wire, target, { ...legal, maxOutputTokens, without }, context)) {
          if (event.type === "done" && foundNoRoom(event, request.model, context))
            throw new ModelError("overflow", "The window was full before the answer began.")
          shown ||= event.type !== "progress"
          yield event
        }
        return
      } catch (error) {
        context.signal.throwIfAborted()
        if (error instanceof ModelError) throw error
        const failure = failureOf(error)
        const mendable =
          failure.answered && !shown && sends < MOST_SENDS && !isRateLimit(failure) && failure.status !== 401
        const lower = mendable && lowerings++ < MOST_LOWERINGS && limitThatFits(failure.signal, maxOutputTokens)
        if (lower) room = lower
        else if (mendable && mend(failure, request, lessons, context)) learned.set(key, lessons)
        else throw classify(failure, target, request.model)
      }
    }
  }
}
