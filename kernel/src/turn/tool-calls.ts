// Gives every call of the open round a result.
import * as S from "effect/Schema"
import { Content, type ToolCall } from "../contracts/messages.ts"
import type { ToolResult } from "../contracts/plugin.ts"
import { blame, Halt, messageOf, TenonError } from "../errors.ts"
import { OUTCOME_UNKNOWN } from "../log/history.ts"
import { type CallFrame, makeToolContext, type SessionFrame } from "../services/context.ts"
import { queryOf } from "../services/decide.ts"
import { closeStaleRequests } from "../services/permissions.ts"
import { abortable, haltOf } from "../signals.ts"
import { clip, redact } from "../text.ts"
import { budgetOf } from "./budget.ts"
import { findTool, prepareCall, type ReadyCall } from "./prepare-call.ts"

/** How long an interrupted tool has to stop and return what it has so far. */
const STOP_GRACE_MS = 4000

const NOT_RUN: ReadonlyMap<string, string> = new Map([
  [
    "length",
    "Not run: the answer hit the output limit, so its arguments may be cut off. Do the work in smaller calls.",
  ],
  ["refusal", "Not run: the provider stopped the answer."],
])

const failure = (content: string): ToolResult => ({ content, isError: true })

/** Permission is asked in call order. Neighbouring read-only calls then run side by side; others run alone. */
export async function settleCalls(session: SessionFrame): Promise<void> {
  const { log, signal } = session
  const { round } = log.state
  if (!round) return
  const running: Promise<void>[] = []
  const join = async (): Promise<void> => {
    for (const outcome of await Promise.allSettled(running.splice(0)))
      if (outcome.status === "rejected") throw outcome.reason
  }
  try {
    for (const { call, started, result } of round.calls.values()) {
      if (result) continue
      const frame: CallFrame = { ...session, call, safePoint: undefined }
      let ready: ReadyCall | undefined
      let refusal = NOT_RUN.get(round.stop) ?? (started && !isResumable(session, call) ? OUTCOME_UNKNOWN : undefined)
      let denied = false
      const refuse = (error: unknown): undefined => {
        if (error instanceof Halt) throw error
        refusal = messageOf(error)
        denied = error instanceof TenonError && error.code === "denied"
      }
      const owned = refusal === undefined ? await findTool(frame).catch(refuse) : undefined
      if (owned && !owned.value.readOnly) await join()
      signal.throwIfAborted()
      if (owned) ready = await prepareCall(frame, owned, call).catch(refuse)
      signal.throwIfAborted()
      if (!ready) {
        await finish(frame, failure(refusal ?? "Not run."), denied)
        continue
      }
      await closeStaleRequests(frame, call.id, true)
      await log.append("tool.started", { callId: call.id, name: call.name, waived: ready.waived || undefined })
      const run = execute(frame, ready)
      run.catch(() => {})
      running.push(run)
      if (!ready.tool.readOnly) await join()
    }
    await join()
  } finally {
    await Promise.allSettled(running)
  }
}

const isResumable = ({ instance }: SessionFrame, call: ToolCall): boolean =>
  instance.catalog.tools.get(call.name)?.value.resumable === true

/** Ends the open round without running anything. */
export async function abandonRound(session: SessionFrame, why: string): Promise<void> {
  for (const { call, started, result } of [...(session.log.state.round?.calls.values() ?? [])]) {
    if (!result) await finish({ ...session, call }, failure(started ? OUTCOME_UNKNOWN : why))
  }
}

async function execute(frame: CallFrame, { tool, args, context, effects }: ReadyCall): Promise<void> {
  const { instance, signal, call } = frame
  let result: ToolResult
  try {
    result = toResult(await abortable((async () => tool.run(args, context))(), signal, STOP_GRACE_MS))
  } catch (error) {
    const halt = signal.aborted ? haltOf(signal) : error instanceof Halt ? error : undefined
    // Such a call stays open, and is picked up when the session resumes.
    if (halt && halt.why !== "interrupted" && tool.resumable) throw halt
    result = failure(halt ? "Interrupted before it finished. Some of its effects may remain." : messageOf(error))
  }
  const edited = result.isError ? [] : effects.filter(({ action }) => action === "edit")
  const files = result.files ?? { modified: edited.flatMap((access) => queryOf(access).resources) }
  for (const { plugin, value } of instance.catalog.contributions) {
    if (!value.hooks?.afterTool) continue
    const info = { callId: call.id, name: call.name, args, result }
    const hook = blame(plugin, "after the tool", async () => {
      const changed = await value.hooks?.afterTool?.(info, makeToolContext(frame, plugin))
      return changed ? toResult(changed) : info.result
    })
    // The tool has had its effect, so a failing hook must not hide that from the model.
    result = await abortable(hook, signal, STOP_GRACE_MS).catch((error) => {
      instance.report({ level: "warning", plugin, message: messageOf(error) })
      return info.result
    })
  }
  await finish(frame, { ...result, files })
}

const Paths = S.optional(S.Array(S.String))
const isResult = S.is(
  S.Struct({
    content: S.Union([S.String, Content]),
    isError: S.optional(S.Boolean),
    files: S.optional(S.Struct({ read: Paths, modified: Paths })),
    details: S.optional(S.Unknown),
  }),
)

/** Plugins are loaded without type checking, so any value is made into a result that can be stored. */
function toResult(value: unknown): ToolResult {
  if (typeof value === "string") return { content: value }
  const json: string | undefined = JSON.stringify(value)
  return isResult(value) ? value : { content: json ?? "" }
}

async function finish(
  frame: CallFrame,
  { content, isError = false, files, details }: ToolResult,
  denied = false,
): Promise<void> {
  const { secrets } = frame.instance
  const parts: Content = typeof content === "string" ? [{ type: "text", text: content }] : content
  const limit = budgetOf(frame).outputLimit / Math.max(1, parts.filter(({ type }) => type === "text").length)
  const { read = [], modified = [] } = files ?? {}
  await closeStaleRequests(frame, frame.call.id, false)
  await frame.log.append("tool.finished", {
    callId: frame.call.id,
    name: frame.call.name,
    content: parts.map((part) =>
      part.type === "text" ? { type: "text", text: clip(redact(part.text, secrets), Math.floor(limit)) } : part,
    ),
    isError,
    denied: denied || undefined,
    files: read.length + modified.length > 0 ? { read, modified } : undefined,
    details: details === undefined ? undefined : JSON.parse(redact(JSON.stringify(details), secrets)),
  })
}
