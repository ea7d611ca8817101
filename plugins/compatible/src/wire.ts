import type { Endpoint, Message, Wire } from "@tenon/sdk"
import { type ClientOptions, OpenAI } from "openai/client"
import type { ChatCompletionMessageParam } from "openai/resources/chat/completions/completions"
import { readAnswer } from "./answer.ts"
import { requestBody } from "./request.ts"

/** Nothing that the SDK finds in the process's environment may reach a server that is not OpenAI's. */
class Client extends OpenAI {
  constructor(options: ClientOptions) {
    super({ ...options, adminAPIKey: null, organization: null, project: null })
    this._options.defaultHeaders = options.defaultHeaders
  }
}

export function connect({ url, query, headers, key }: Endpoint): Wire {
  const { origin, hostname } = new URL(url)
  const client = new Client({
    // Ollama, LM Studio and vLLM print their address without the path.
    baseURL: url === origin ? `${url}/v1` : url.replace(/\/chat\/completions$/, ""),
    defaultQuery: query,
    apiKey: key ?? "none",
    defaultHeaders: { authorization: key ? undefined : null, ...headers },
    maxRetries: 0,
    timeout: 2 ** 31 - 1,
    logLevel: "off",
    fetchOptions: { redirect: "manual" },
  })
  const cache = new WeakMap<Message, ChatCompletionMessageParam>()
  return {
    legalId: /^.{1,40}$/,
    fallbacks: {
      usage: { when: /stream_options|include_usage/ },
      maxTokens: { when: /use '?max_completion_tokens/i },
      effort: {
        when: /reasoning[_ ]effort|does not support thinking/i,
        warning: "This effort is not supported, so the model's default is used.",
      },
      repeatedRoles: { when: /must alternate|successive user|role 'user' after role 'tool'/i },
      caching: { when: /cache_control/ },
    },
    async send(request, context) {
      // Anthropic's models cache only when asked to.
      const asks =
        hostname === "openrouter.ai" && request.model.startsWith("anthropic/") && !request.without.has("caching")
      const body = { ...(asks && { cache_control: { type: "ephemeral" } }), ...requestBody(request, cache) }
      const { data, response } = await client.chat.completions.create(body, { signal: request.signal }).withResponse()
      return { response, events: readAnswer(data, request, context) }
    },
  }
}
