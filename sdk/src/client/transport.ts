import { DIRECTORY_KEY, describeMismatch, PROTOCOL, PROTOCOL_HEADER } from "../protocol/wire.ts"
import { ClientError } from "./errors.ts"

export interface ClientOptions {
  /** Such as `http://127.0.0.1:4100`. The link that `tenon serve` prints works too, and holds the token. */
  readonly url: string
  readonly token?: string
  /** Stands in for the network, as `createHandler(host)` does. */
  readonly fetch?: (request: Request) => Promise<Response>
}

export interface CallOptions {
  readonly signal?: AbortSignal
}

export interface Call extends CallOptions {
  readonly method: string
  readonly path: string
  readonly query?: object
  readonly body?: object
}

export const isRecord = (value: unknown): value is Readonly<Record<string, unknown>> =>
  typeof value === "object" && value !== null

const textOr = <T>(value: unknown, otherwise: T): string | T => (typeof value === "string" ? value : otherwise)

/** Builds a path in which each value is one segment. */
export function path(parts: TemplateStringsArray, ...values: readonly string[]): string {
  // A URL would resolve these away, and so name another route.
  const bad = values.find((value) => /^\.{0,2}$/.test(value))
  if (bad !== undefined) throw new ClientError("invalid", `"${bad}" is not an id.`)
  return String.raw(parts, ...values.map(encodeURIComponent))
}

export class Transport {
  readonly #base: string
  readonly #headers: Record<string, string>
  readonly #fetch: (request: Request) => Promise<Response>

  constructor(options: ClientOptions) {
    if (!/^https?:\/\//i.test(options.url) || !URL.canParse(options.url)) {
      throw new ClientError("invalid", "The server's URL must look like http://127.0.0.1:4100.", { field: "url" })
    }
    const url = new URL(options.url)
    const token = (options.token || new URLSearchParams(url.hash.slice(1)).get("token"))?.trim()
    if (token && /[^ -~]/.test(token)) {
      throw new ClientError("invalid", "The token has a character that a header cannot carry.", { field: "token" })
    }
    this.#base = url.origin + url.pathname.replace(/\/$/, "")
    this.#headers = { [PROTOCOL_HEADER]: String(PROTOCOL), ...(token && { authorization: `Bearer ${token}` }) }
    this.#fetch = options.fetch ?? ((request) => fetch(request))
  }

  /** The server has checked the request against the same definition that types the answer. */
  async body<Body>(call: Call): Promise<Body> {
    const response = await this.send(call)
    const text = await this.#reach(() => response.text(), call.signal)
    try {
      return JSON.parse(text)
    } catch (cause) {
      throw new ClientError("protocol", `${this.#base} did not answer with JSON. Is it a Tenon server?`, { cause })
    }
  }

  async data<Data>(call: Call): Promise<Data> {
    return (await this.body<{ data: Data }>(call)).data
  }

  /** Gives a response that succeeded, from a server that speaks this protocol. */
  async send({ method, path, query = {}, body, signal }: Call): Promise<Response> {
    const url = new URL(this.#base + path)
    for (const [key, value] of Object.entries(query)) {
      if (value !== undefined) url.searchParams.set(key === "directory" ? DIRECTORY_KEY : key, String(value))
    }
    const headers = body ? { ...this.#headers, "content-type": "application/json" } : this.#headers
    const request = new Request(url.href, { method, headers, body: body && JSON.stringify(body), signal })
    const response = await this.#reach(() => this.#fetch(request), signal)
    const { status } = response
    const spoken = response.headers.get(PROTOCOL_HEADER)
    if (response.ok && (spoken === null || Number(spoken) === PROTOCOL)) return response
    if (spoken !== null && Number(spoken) !== PROTOCOL) {
      await response.body?.cancel()
      throw new ClientError("protocol", describeMismatch(PROTOCOL, Number(spoken)), { status })
    }
    const answer: unknown = await response.json().catch(() => undefined)
    const error = isRecord(answer) && isRecord(answer.error) ? answer.error : {}
    const { code, message, field } = error
    throw new ClientError(textOr(code, "http"), textOr(message, `${this.#base} answered with status ${status}.`), {
      status,
      field: textOr(field, undefined),
    })
  }

  async #reach<T>(attempt: () => Promise<T>, signal: AbortSignal | undefined): Promise<T> {
    try {
      return await attempt()
    } catch (cause) {
      signal?.throwIfAborted()
      throw new ClientError("unreachable", `Cannot reach ${this.#base}. Is \`tenon serve\` running there?`, { cause })
    }
  }
}
