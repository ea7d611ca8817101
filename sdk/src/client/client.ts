import { describeMismatch, PROTOCOL } from "../protocol/wire.ts"
import { ClientError } from "./errors.ts"
import { methodsOf } from "./generated.ts"
import { type ClientOptions, Transport } from "./transport.ts"

export type Client = ReturnType<typeof methodsOf>

/** It connects on its first call. Every call checks that the server speaks this client's protocol. */
export function createClient(options: ClientOptions): Client {
  const methods = methodsOf(new Transport(options))
  return {
    ...methods,
    async health(given) {
      const health = await methods.health(given)
      if (health.protocol === PROTOCOL) return health
      throw new ClientError("protocol", describeMismatch(PROTOCOL, health.protocol))
    },
  }
}
