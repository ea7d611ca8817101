// The permission facade: the instance's policy decides, and the host's ledger holds what waits.
import type { Permissions } from "../contracts/context.ts"
import type { Access } from "../contracts/plugin.ts"
import type { PermissionOutcome, PermissionRequest } from "../contracts/requests.ts"
import type { Decision, PermissionQuery } from "../contracts/slots.ts"
import { blame, Halt, TenonError } from "../errors.ts"
import { approvalKey } from "../log/state.ts"
import { clip, redact } from "../text.ts"
import { type Frame, makeContext, needSession, type SessionFrame } from "./context.ts"
import { decide, isWaiver, queryOf } from "./decide.ts"
import { inboxOf, requestBase, waitFor } from "./waiting.ts"

const PREVIEW_LIMIT = 200_000

export function permissionsOf(frame: Frame): Permissions {
  const { instance } = frame
  const { core } = instance
  const inSession = <T>(session: string | undefined, work: (frame: SessionFrame) => Promise<T>): Promise<T> => {
    const own = session === undefined || session === frame.log?.id
    const target = own
      ? needSession(frame, "Asking for permission")
      : { ...frame, call: undefined, log: core.log(session) }
    return target.log.hold(() => work(target))
  }
  return {
    ...inboxOf(core, core.slots.permissionLedger),
    check: (access) => decide(frame, access),
    assert: (access) => inSession(access.session, async (target) => void (await authorize(target, [access], false))),
    ask: (access) =>
      inSession(access.session, async (target) => {
        const decision = await decide(target, access)
        if (decision.effect !== "ask") return { effect: decision.effect }
        // The waiter belongs to the instance, not to the caller.
        const detached = { instance, log: target.log, signal: instance.signal }
        const request = await makeRequest(detached, access, decision)
        const registered = Promise.withResolvers<undefined>()
        const waiting = target.log.hold(() =>
          put(detached, request, access, false, () => registered.resolve(undefined)),
        )
        core.instances.keep(instance, waiting)
        const early = await Promise.race([registered.promise, waiting])
        return early ? { effect: early.reply === "reject" ? "deny" : "allow" } : { effect: "ask", id: request.id }
      }),
  }
}

const describe = ({ action, resources }: PermissionQuery): string => `${action} ${clip(resources.join(", "), 300)}`

const denied = (query: PermissionQuery, why: string): TenonError =>
  new TenonError("denied", `Permission denied for ${describe(query)}: ${why}`)

/** Resolves once every access is allowed. Nobody is asked if any is denied. Only a call that has not started may park. */
export async function authorize(
  frame: SessionFrame,
  accesses: readonly Access[],
  mayPark: boolean,
): Promise<{ waived: boolean }> {
  const { log, instance, call } = frame
  const open = mayPark && call ? log.state.round?.calls.get(call.id) : undefined
  if (open?.rejected)
    throw denied(open.rejected.request, rejection(open.rejected.request, "user", open.rejected.message))
  let waived = false
  const decideOrThrow = async (access: Access): Promise<Decision> => {
    const decision = await decide(frame, access)
    if (decision.effect === "deny") throw denied(queryOf(access), decision.reason ?? "a rule denies it.")
    return decision
  }
  if (accesses.length > 1) for (const access of accesses) await decideOrThrow(access)
  for (const access of accesses) {
    const decision = await decideOrThrow(access)
    waived ||= isWaiver(decision)
    const key = approvalKey(queryOf(access))
    const logged =
      call && [...log.state.requests.values()].find((old) => old.callId === call.id && approvalKey(old) === key)
    const approved = open?.approved.has(key)
    const answered = logged && instance.core.replies.has(logged.id)
    if (!answered && (decision.effect === "allow" || approved)) continue
    const fresh = await makeRequest(frame, access, decision)
    const request = logged ? { ...fresh, id: logged.id, time: logged.time } : fresh
    const { reply, cause, message } = await put(frame, request, access, mayPark)
    if (reply === "reject") throw denied(request, rejection(request, cause, message))
  }
  return { waived }
}

function rejection(request: PermissionRequest, cause: string, message: string | undefined): string {
  if (cause !== "unattended")
    return message?.trim() ? `the user rejected it, and said: ${message}` : "the user rejected it."
  const remedy = request.protected
    ? "It is protected, so --yes does not allow it; the user can add a rule that names it."
    : "The user can run again with --yes, or add a rule that allows it."
  return `it needs approval, and nobody is there to give it. ${remedy}`
}

async function makeRequest(frame: SessionFrame, access: Access, decision: Decision): Promise<PermissionRequest> {
  const preview = typeof access.preview === "function" ? await access.preview() : access.preview
  return {
    ...requestBase(frame, "per"),
    ...queryOf(access),
    tool: frame.call?.name,
    reason: decision.reason,
    preview: preview && { kind: preview.kind, text: clip(redact(preview.text, frame.instance.secrets), PREVIEW_LIMIT) },
    save: decision.save ?? [],
    protected: decision.protected,
  }
}

/** Puts a request to whoever can answer it. */
async function put(
  frame: SessionFrame,
  request: PermissionRequest,
  access: Access,
  mayPark: boolean,
  registered?: () => void,
): Promise<PermissionOutcome> {
  const { instance, log } = frame
  const { core } = instance
  const { id, location } = request
  const announce = (): Promise<unknown> => log.append("permission.asked", request)
  const record = (outcome: PermissionOutcome): Promise<unknown> =>
    log.append("permission.replied", { id, location, ...outcome })
  const save = async (): Promise<void> => {
    const plugin = instance.fillerOf("permissionPolicy")
    await blame(plugin, "to save a grant", () =>
      instance.slots.permissionPolicy?.grant?.(request.save, makeContext(frame, plugin)),
    )
  }

  const given = core.replies.get(id)
  if (given) {
    core.replies.delete(id)
    if (given.reply === "always") await save()
    const outcome = { ...given, cause: "user" }
    await record(outcome)
    return outcome
  }
  const ledger = core.slots.permissionLedger
  if (core.options.onAsk === "wait" && ledger) {
    const reevaluate = async (): Promise<Decision["effect"]> => (await decide(frame, access)).effect
    const waiter = { project: instance.place.project, save, reevaluate }
    const waiting = {
      announce,
      record,
      register(settle: (outcome: PermissionOutcome) => Promise<boolean>) {
        core.rechecks.set(id, async () => {
          if ((await reevaluate()) !== "allow") return
          await Promise.all([settle({ reply: "once", cause: "mode" }), ledger.withdraw(id)])
        })
        return blame(instance.fillerOf("permissionLedger"), "to register a request", () =>
          ledger.register(request, { ...waiter, settle }),
        )
      },
      withdraw() {
        core.rechecks.delete(id)
        return ledger.withdraw(id)
      },
      cancelled: (cause: string): PermissionOutcome => ({ reply: "reject", cause }),
    }
    return waitFor(frame, waiting, registered)
  }
  const parking = core.options.onAsk === "park" && mayPark
  if (!log.state.requests.has(id)) await announce()
  if (parking) throw new Halt("parked")
  const outcome: PermissionOutcome = { reply: "reject", cause: "unattended" }
  await record(outcome)
  return outcome
}

/** Closes the requests that an earlier process logged for a call, and that nobody will answer now. */
export async function closeStaleRequests({ log }: SessionFrame, callId: string, allowed: boolean): Promise<void> {
  const outcome: PermissionOutcome = allowed ? { reply: "once", cause: "grant" } : { reply: "reject", cause: "closed" }
  for (const { id, location, ...request } of [...log.state.requests.values()]) {
    if (request.callId === callId) await log.append("permission.replied", { id, location, ...outcome })
  }
  for (const { id, location, ...request } of allowed ? [] : [...log.state.questions.values()]) {
    if (request.callId === callId) await log.append("question.replied", { id, location, cause: "closed" })
  }
}
