// Who may talk to the server. Checking Host stops DNS rebinding, and checking Origin stops other sites' pages.
import { createHash, timingSafeEqual } from "node:crypto"
import { Refusal } from "./errors.ts"

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"]
const AUTHORITY = /^(\[[0-9a-f:.]+\]|[a-z0-9._-]+)(?::(\d+))?$/
const ADDRESS = /^(\[.*\]|\d+(\.\d+){3})$/

export const isLoopback = (name: string): boolean => LOOPBACK.includes(name) || /^127(\.\d+){3}$/.test(name)

const digest = (text: string): Buffer => createHash("sha256").update(text).digest()

export class Guard {
  readonly #names: readonly string[]
  readonly #anyAddress: boolean
  readonly #token: Buffer

  /** `bound` is the name that the server listens on, as a URL has it. `names` are those that it also goes by. */
  constructor(token: string, bound: string, names: readonly string[]) {
    this.#names = [...LOOPBACK, bound, ...names].map((name) => name.toLowerCase())
    // An address cannot be rebound, so a server that listens on all of them may be called by any.
    this.#anyAddress = bound === "0.0.0.0" || bound === "[::]"
    this.#token = digest(token)
  }

  /** The port is not checked, so that a tunnel may change it. */
  checkSource({ headers }: Request): void {
    const [, name = "", port] = AUTHORITY.exec(headers.get("host")?.toLowerCase() ?? "") ?? []
    if (!this.#names.includes(name) && !(this.#anyAddress && ADDRESS.test(name))) {
      throw new Refusal("forbidden", "The server does not go by this name. To add one: --allow-host NAME", "Host")
    }
    const origin = headers.get("origin")?.toLowerCase()
    if (origin === undefined) return
    const [, from = "", fromPort] = AUTHORITY.exec(/^https?:\/\/(.*)$/.exec(origin)?.[1] ?? "") ?? []
    const sameName = from === name || (LOOPBACK.includes(from) && LOOPBACK.includes(name))
    if (sameName && fromPort === port) return
    throw new Refusal("forbidden", "Only the server's own page may call it from a browser.", "Origin")
  }

  checkToken({ headers }: Request): void {
    const given = /^Bearer +(.+)$/i.exec(headers.get("authorization") ?? "")?.[1]
    if (given !== undefined && timingSafeEqual(digest(given), this.#token)) return
    const problem = given === undefined ? 'Send "Bearer TOKEN".' : "The token is wrong."
    const remedy = "It is TENON_TOKEN, or else it is new at each start and in the link that `tenon serve` prints."
    throw new Refusal("unauthorized", `${problem} ${remedy}`, "Authorization")
  }
}
