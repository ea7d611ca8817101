import { definePlugin, httpProviders, type ModelApi } from "@tenon/sdk"

const api: ModelApi = {
  name: "compatible",
  keyVariables: ["TENON_COMPATIBLE_API_KEY"],
  keyOptional: true,
  urlVariable: "TENON_COMPATIBLE_BASE_URL",
  // The same model has another window on each server.
  describe: () => ({ contextWindow: 32_768, maxOutputTokens: 16_384, guessed: true }),
  connect: async (endpoint) => (await import("./wire.ts")).connect(endpoint),
}

export default definePlugin({
  name: "compatible",
  description: "The provider for Chat Completions servers, such as Ollama, llama.cpp, vLLM and OpenRouter.",
  setup: (context) => ({ providers: httpProviders(api, context) }),
})
