import { type ModelProvider, type SetupContext, secretVariables } from "@tenon/kernel"
import { type Target, targetOf } from "./endpoint.ts"
import type { ModelApi } from "./types.ts"

/**
 * The providers of one HTTP API, for a plugin's `setup`: its own, and those in `providers` that `use` it. They sort
 * errors, mend what a server refuses where that is safe, and keep keys out of messages.
 */
export function httpProviders(api: ModelApi, { config, env, contribute }: SetupContext): ModelProvider[] {
  const configured = config.providers ?? {}
  const named = Object.entries(configured).filter(([, { use }]) => use === api.name)
  contribute(secretVariables, ...api.keyVariables, ...named.flatMap(([, { apiKeyEnv }]) => apiKeyEnv ?? []))
  const own = Object.hasOwn(configured, api.name) ? [] : [targetOf(api, api.name, undefined, env)]
  return [...own, ...named.map(([name, entry]) => targetOf(api, name, entry, env))].map((target) =>
    providerOf(api, target, Object.keys(config.models ?? {})),
  )
}

function providerOf(api: ModelApi, target: Target, configuredModels: readonly string[]): ModelProvider {
  const { name, needs, endpoint } = target
  const listed = configuredModels.flatMap((model) => (model.startsWith(`${name}/`) ? model.slice(name.length + 1) : []))
  // Another server need not have the vendor's models.
  const usual = name === api.name || endpoint.official ? (api.models ?? []) : []
  const describe: ModelProvider["describe"] = (model) => api.describe(model, endpoint)
  const open = async (): Promise<ModelProvider["stream"]> => {
    const [{ streamOver }, wire] = await Promise.all([import("./exchange.ts"), api.connect(endpoint)])
    return streamOver(wire, target, describe)
  }
  let opened: ReturnType<typeof open> | undefined
  return {
    name,
    needs,
    models: [...new Set([...usual, ...listed])],
    describe,
    async *stream(request, context) {
      opened ??= open()
      yield* (await opened)(request, context)
    },
  }
}
