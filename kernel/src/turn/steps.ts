// The steps of a turn, for a host that brings the answers and results itself. None of them runs a tool.
import { inProfile } from "../compose/catalog.ts"
import type { SessionContext } from "../contracts/context.ts"
import type { ToolCall } from "../contracts/messages.ts"
import type { Tool } from "../contracts/plugin.ts"
import type { CompactionInput, Decision, PermissionQuery } from "../contracts/slots.ts"
import type { SessionLog } from "../log/session-log.ts"
import { makeSessionContext, profileOf, type SessionFrame } from "../services/context.ts"
import { decide, queryOf } from "../services/decide.ts"
import { canCompact, compact, compactIfDue } from "./compaction.ts"
import { planCut } from "./cut.ts"
import { describeCall } from "./prepare-call.ts"

export interface Steps {
  readonly log: SessionLog
  context(): SessionContext
  /** The profile's tools, whether or not they are available now. */
  tools(): readonly Tool[]
  compactIfDue(): Promise<void>
  /** Does nothing if there is nothing to compact. */
  compact(trigger: CompactionInput["trigger"], focus?: string): Promise<void>
  /** How large a summary could be now. */
  summaryTokens(): number
  /** The decision on each effect of a call. `standIn` serves if no plugin has the tool; without either, nothing. */
  judge(call: ToolCall, standIn?: Tool): Promise<readonly (PermissionQuery & Decision)[] | undefined>
}

export function stepsOf(frame: SessionFrame): Steps {
  const { catalog } = frame.instance
  return {
    log: frame.log,
    context: () => makeSessionContext(frame, "host"),
    tools: () => [...catalog.tools.values()].flatMap(({ value }) => (inProfile(value, profileOf(frame)) ? value : [])),
    compactIfDue: () => compactIfDue(frame),
    compact: async (trigger, focus) => void (canCompact(frame) && (await compact(frame, trigger, focus))),
    summaryTokens: () => planCut(frame, "threshold", 0).summaryTokens,
    async judge(call, standIn) {
      const owned = catalog.tools.get(call.name) ?? (standIn && { plugin: "host", value: standIn })
      if (!owned) return undefined
      const inCall = { ...frame, call }
      const decisions = []
      for (const access of (await describeCall(inCall, owned, call)).effects) {
        decisions.push({ ...(await decide(inCall, access)), ...queryOf(access) })
      }
      return decisions
    },
  }
}
