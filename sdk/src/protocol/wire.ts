// What both ends of the wire agree on. It imports nothing, so a client pays nothing for it.

/** Raised when a change would break a client. It is apart from the version of stored events. */
export const PROTOCOL = 1
export const PROTOCOL_HEADER = "tenon-protocol"
export const DIRECTORY_KEY = "location[directory]"
/** A quiet stream carries a comment this often. */
export const HEARTBEAT_MS = 15_000

export const describeMismatch = (client: number, server: number): string =>
  `The client speaks protocol ${client} and the server protocol ${server}. ` +
  `Upgrade the ${client < server ? "client" : "server"}.`
