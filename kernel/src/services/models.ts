import type { Settings } from "../contracts/context.ts"
import type { Usage } from "../contracts/messages.ts"
import { EFFORTS, type ModelInfo, type ModelProvider, type Prices } from "../contracts/model.ts"
import { TenonError } from "../errors.ts"
import type { Instance } from "../host/instance.ts"
import type { Frame, SessionFrame } from "./context.ts"

export interface ResolvedModel {
  readonly plugin: string
  readonly provider: ModelProvider
  readonly info: ModelInfo & { readonly name: string }
}

/** A session keeps the model that it has been using, unless it is told another. */
export function modelName({ instance, log }: Frame): string {
  const chosen = log?.state.settings.model ?? log?.state.config?.model ?? instance.config.model
  if (chosen !== undefined) return chosen
  const providers = [...instance.catalog.providers.values()].map(({ value }) => value)
  const usable = providers.find(({ needs, models }) => needs === undefined && models?.[0] !== undefined)
  if (usable) return `${usable.name}/${usable.models?.[0]}`
  if (providers.length === 0) throw new TenonError("config", "No model: the stack has no provider plugin.")
  const ways = providers.map(({ name, needs, models }) => {
    const steps = [needs, models?.[0] === undefined && `pass --model ${name}/ID`].filter(Boolean)
    return `  ${name}: ${steps.join(", and ")}`
  })
  const demo = "To look around with no key, run: tenon demo"
  throw new TenonError("config", ["No model is set up. Choose a provider:", ...ways, demo].join("\n"))
}

export function resolveModel({ catalog, config }: Instance, name: string): ResolvedModel {
  const [, providerName = "", id = ""] = /^([^/]+)\/(.+)$/.exec(name) ?? []
  const owned = catalog.providers.get(providerName)
  if (!owned) {
    const known = [...catalog.providers.keys()].join(", ") || "none is loaded"
    throw new TenonError("config", `Unknown model "${name}". Write PROVIDER/ID, with one of these providers: ${known}.`)
  }
  const { plugin, value: provider } = owned
  if (provider.needs !== undefined) throw new TenonError("config", `To use ${name}, ${provider.needs}.`)
  const described = provider.describe(id)
  const overrides = config.models?.[name]
  const contextWindow = config.contextWindow ?? overrides?.contextWindow
  const window = contextWindow === undefined ? {} : { contextWindow, guessed: false }
  return { plugin, provider, info: { ...described, ...overrides, ...window, name } }
}

export function checkEffort(effort: string | undefined): void {
  if (effort === undefined || EFFORTS.includes(effort)) return
  throw new TenonError("invalid", `Unknown effort "${effort}". Choose from: ${EFFORTS.join(", ")}.`)
}

export async function updateSettings({ instance, log }: SessionFrame, settings: Settings): Promise<void> {
  const { model, effort, profile } = settings
  if (model !== undefined) resolveModel(instance, model)
  if (profile !== undefined) instance.catalog.profile(profile)
  checkEffort(effort)
  const changed = (["model", "effort", "profile"] as const).some(
    (key) => settings[key] !== undefined && settings[key] !== log.state.settings[key],
  )
  if (changed) await log.append("session.updated", { model, effort, profile })
}

export function costOf(usage: Usage, prices: Prices | undefined): number | undefined {
  if (!prices) return undefined
  const { input, output, cacheRead = input, cacheWrite = input } = prices
  return (
    (usage.input * input + usage.output * output + usage.cacheRead * cacheRead + usage.cacheWrite * cacheWrite) / 1e6
  )
}
