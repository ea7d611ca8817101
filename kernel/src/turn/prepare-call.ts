// All that comes before a tool may start: find it, validate, run the hooks, ask the policy.
import * as Predicate from "effect/Predicate"
import type { Owned } from "../compose/catalog.ts"
import { describeIssues, keysOf } from "../compose/stack.ts"
import type { ToolContext } from "../contracts/context.ts"
import type { ToolCall } from "../contracts/messages.ts"
import type { Access, Tool } from "../contracts/plugin.ts"
import { blame, messageOf, TenonError } from "../errors.ts"
import { prefixOf } from "../log/request.ts"
import { assertUsable, capabilitiesOf, loadCapability } from "../services/capabilities.ts"
import { type CallFrame, makeToolContext } from "../services/context.ts"
import { authorize } from "../services/permissions.ts"
import { abortable } from "../signals.ts"

export interface ReadyCall {
  readonly tool: Tool
  readonly args: unknown
  readonly context: ToolContext
  readonly effects: readonly Access[]
  readonly waived?: boolean
}

/** Only what the model was offered can be called. */
export async function findTool(frame: CallFrame): Promise<Owned<Tool>> {
  const { state } = frame.log
  const { name } = frame.call
  const offered = prefixOf(state).tools.map((tool) => tool.name)
  if (!offered.includes(name)) {
    const findable = await capabilitiesOf(frame).list()
    const meant = findable.find((entry) => entry.name === name || entry.aliases?.includes(name))
    if (meant && offered.length > 0 && !state.activations.has(meant.id)) {
      throw new TenonError("invalid", `There is no tool "${name}" in this session yet. Activate ${meant.id} first.`)
    }
    const choice = offered.length > 0 ? `The tools are: ${offered.join(", ")}.` : "Answer without tools."
    throw new TenonError("invalid", `There is no tool "${name}" in this session. ${choice}`)
  }
  const activation = [...state.activations.values()].find(({ tool }) => tool?.name === name)
  if (activation) {
    await assertUsable(frame, { id: activation.id, name, description: "" })
    const { plugin, value } = await loadCapability(frame, activation.id)
    if (value.tool) return { plugin, value: value.tool }
  }
  const owned = frame.instance.catalog.tools.get(name)
  if (!owned) throw new TenonError("not_found", `The plugin that provided "${name}" is no longer loaded.`)
  return owned
}

export async function prepareCall(frame: CallFrame, owned: Owned<Tool>, call: ToolCall): Promise<ReadyCall> {
  const ready = await abortable(describeCall(frame, owned, call), frame.signal)
  return { ...ready, ...(await authorize(frame, ready.effects, true)) }
}

/** What the call would do, once the hooks have had their say. Nobody is asked, and the tool does not run. */
export async function describeCall(
  frame: CallFrame,
  { plugin, value: tool }: Owned<Tool>,
  call: ToolCall,
): Promise<ReadyCall> {
  const context = makeToolContext(frame, plugin)
  let args = await validate(tool, parseArguments(call))
  for (const { plugin: owner, value } of frame.instance.catalog.contributions) {
    if (!value.hooks?.beforeTool) continue
    const info = { callId: call.id, name: call.name, args }
    const verdict = await blame(owner, "before the tool", async () => {
      const answer = await value.hooks?.beforeTool?.(info, makeToolContext(frame, owner))
      if (!answer || isVerdict(answer)) return answer
      throw new Error("beforeTool must return { block: reason }, { args } or nothing.")
    })
    if (verdict && "block" in verdict) throw new TenonError("denied", `Blocked by plugin "${owner}": ${verdict.block}`)
    if (verdict && "args" in verdict) args = await validate(tool, verdict.args)
  }
  const effects = tool.effects ? await tool.effects(args, context) : [{ action: "tool", resource: tool.name }]
  if (!Array.isArray(effects)) throw new TenonError("plugin", `Plugin "${plugin}": effects must return a list.`)
  return { tool, args, context, effects }
}

/** An answer such as `{ deny: true }` is meant to stop the call, so it must not pass for consent. */
const isVerdict = (answer: unknown): boolean =>
  Predicate.isObject(answer) && ("block" in answer || "args" in answer || Object.keys(answer).length === 0)

function parseArguments({ name, arguments: json }: ToolCall): unknown {
  try {
    return json.trim() === "" ? {} : JSON.parse(json)
  } catch (error) {
    throw new TenonError("invalid", `The arguments of ${name} are not valid JSON (${messageOf(error)}). Call it again.`)
  }
}

async function validate(tool: Tool, args: unknown): Promise<unknown> {
  const result = await tool.parameters["~standard"].validate(args)
  if (!result.issues) return result.value
  // Many models write null for an optional argument that they mean to leave out.
  if (Predicate.isObject(args) && Object.values(args).includes(null)) {
    const refused = new Set(result.issues.map(({ path }) => keysOf(path)[0]))
    const given = Object.entries(args).filter(([key, value]) => value !== null || !refused.has(key))
    const retried = await tool.parameters["~standard"].validate(Object.fromEntries(given))
    if (!retried.issues) return retried.value
  }
  throw new TenonError(
    "invalid",
    `Bad arguments for ${tool.name}: ${describeIssues(result.issues)}. Fix them and call it again.`,
  )
}
