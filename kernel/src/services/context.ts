// Builds the context that plugins are given.
import { DEFAULT_PROFILE, type ResolvedProfile } from "../compose/catalog.ts"
import type { Context, Diagnostic, Registry, SessionContext, SessionHandle, ToolContext } from "../contracts/context.ts"
import { isEventType } from "../contracts/events.ts"
import { blame, messageOf, TenonError } from "../errors.ts"
import type { Instance } from "../host/instance.ts"
import { sessionsOf } from "../host/sessions.ts"
import type { SessionLog } from "../log/session-log.ts"
import { budgetOf, contextUse } from "../turn/budget.ts"
import { compact } from "../turn/compaction.ts"
import { configure, reload } from "../turn/configure.ts"
import { complete } from "../turn/model-call.ts"
import { submitPrompt } from "../turn/runner.ts"
import { spawn } from "../turn/spawn.ts"
import { abandonRound } from "../turn/tool-calls.ts"
import { capabilitiesOf } from "./capabilities.ts"
import { modelName, resolveModel, updateSettings } from "./models.ts"
import { permissionsOf } from "./permissions.ts"
import { askQuestions } from "./questions.ts"

/** Where the kernel is when it calls a plugin. */
export interface Frame {
  readonly instance: Instance
  readonly signal: AbortSignal
  readonly log?: SessionLog
  readonly call?: { readonly id: string; readonly name: string }
  /** Set while no request or tool is under way, so that the prefix may change. */
  readonly safePoint?: "round" | "idle"
}

export interface SessionFrame extends Frame {
  readonly log: SessionLog
}

export interface CallFrame extends SessionFrame {
  readonly call: { readonly id: string; readonly name: string }
}

/** Lets the kernel's own tools, those made from commands, get back from a context to its frame. */
export const framesByContext = new WeakMap<SessionContext, SessionFrame>()

export const profileOf = ({ instance, log }: Frame): ResolvedProfile =>
  instance.catalog.profile(log?.state.settings.profile ?? instance.config.profile ?? DEFAULT_PROFILE)

export function needSession(frame: Frame, doing: string): SessionFrame {
  if (!frame.log) throw new TenonError("invalid", `${doing} needs a session.`)
  return { ...frame, log: frame.log }
}

export function makeContext(frame: Frame, plugin: string): Context {
  const { instance, log, signal } = frame
  return {
    ...instance.surroundings(plugin),
    signal,
    slots: instance.slots,
    profile: profileOf(frame),
    permissions: permissionsOf(frame),
    capabilities: capabilitiesOf(frame),
    registry: registryOf(frame),
    sessions: sessionsOf(instance.core),
    session: log && handleOf({ ...frame, log }, plugin),
  }
}

export function makeSessionContext(frame: SessionFrame, plugin: string): SessionContext {
  const { log, call } = frame
  const context = makeContext(frame, plugin)
  return {
    ...context,
    session: context.session ?? handleOf(frame, plugin),
    outputLimit: budgetOf(frame).outputLimit,
    progress: (text) => log.emit({ type: "delta.output", session: log.id, data: { callId: call?.id, text } }),
  }
}

export function makeToolContext(frame: CallFrame, plugin: string): ToolContext {
  const context = { ...makeSessionContext(frame, plugin), callId: frame.call.id }
  framesByContext.set(context, frame)
  return context
}

function registryOf(frame: Frame): Registry {
  const { instance } = frame
  const { catalog } = instance
  return {
    get plugins() {
      const chosen = instance.stack.filter(({ level }) => level !== "fallback")
      return chosen.map(({ plugin: { name, description }, level, origin }) => ({ name, description, level, origin }))
    },
    get slots() {
      return instance.container.report()
    },
    get commands() {
      return [...catalog.commands.values()].map(({ value: { name, description, usage, when } }) => ({
        name,
        description,
        usage,
        when,
      }))
    },
    get profiles() {
      return catalog.profileNames.map((name) => catalog.profile(name))
    },
    get providers() {
      return [...catalog.providers.values()].map(({ value: { name, models = [], needs } }) => ({ name, models, needs }))
    },
    model: (name) => resolveModel(instance, name ?? modelName(frame)).info,
    async diagnostics({ thorough } = {}) {
      for (const { plugin, value } of thorough ? catalog.contributions : []) {
        const found = await blame(plugin, "its checks", () => value.diagnose?.(makeContext(frame, plugin))).catch(
          (error): Diagnostic[] => [{ level: "error", message: messageOf(error) }],
        )
        for (const diagnostic of found ?? []) instance.report({ plugin, ...diagnostic })
      }
      return [...instance.diagnostics, ...(thorough ? catalog.checkRosters() : [])]
    },
  }
}

function handleOf(frame: SessionFrame, plugin: string): SessionHandle {
  const { log, instance } = frame
  const { ancestors = [], root = log.id } = log.state.created
  const atSafePoint = (doing: string, ...allowed: readonly Frame["safePoint"][]): void => {
    if (allowed.includes(frame.safePoint)) return
    throw new TenonError("plugin", `Plugin "${plugin}" may ${doing} only in a command with when: "${allowed[0]}".`)
  }
  return {
    id: log.id,
    ancestors,
    root,
    depth: ancestors.indexOf(root) + 1,
    get settings() {
      return { ...log.state.settings, effort: log.state.settings.effort ?? instance.config.effort }
    },
    get mode() {
      return instance.core.modeOf(log.state)
    },
    get compactions() {
      return log.state.compactions
    },
    get activated() {
      return [...log.state.activations.keys()]
    },
    events: (after) => log.read(after),
    async append(name, data) {
      const type = name.startsWith(`${plugin}.`) ? name : `${plugin}.${name}`
      if (isEventType(type)) throw new TenonError("plugin", `Plugin "${plugin}" may not write the kernel's ${type}.`)
      return log.appendAny(type, data)
    },
    notify: async (diagnostic) => void (await log.append("notice", { plugin, ...diagnostic })),
    note: async (text) =>
      void (await log.append("user.message", { content: [{ type: "text", text }], source: plugin })),
    send: async (text, options) => void (await submitPrompt(frame, { text, delivery: options?.delivery })),
    update: (settings) => updateSettings(frame, settings),
    async contextUse() {
      if (frame.safePoint) await configure(frame)
      return contextUse(frame)
    },
    complete: (request) => complete(frame, plugin, request),
    ask: (questions) => askQuestions(frame, questions),
    spawn: ({ prompt }) => spawn(frame, prompt),
    async compact(focus) {
      atSafePoint("compact", "round", "idle")
      await configure(frame)
      return compact(frame, "manual", focus)
    },
    async reload() {
      atSafePoint("reload", "round", "idle")
      await reload(frame)
    },
    async rewind(toSeq) {
      atSafePoint("rewind", "idle")
      if (toSeq < 2 || toSeq > log.state.seq) throw new TenonError("invalid", `Cannot rewind to event ${toSeq}.`)
      await log.append("history.rewound", { toSeq })
      // The cut may have fallen inside a round, whose calls must not run again.
      await abandonRound(frame, "Not run: the conversation was rewound.")
    },
  }
}
