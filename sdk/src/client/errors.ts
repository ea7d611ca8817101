import type { ErrorCode } from "@tenon/kernel"

/** An open set. `unreachable` has no status: no answer came. */
export type ClientErrorCode =
  | ErrorCode
  | "unauthorized"
  | "forbidden"
  | "too_large"
  | "method_not_allowed"
  | "protocol"
  | "unreachable"
  | (string & {})

/** What every call of the client throws, unless its own signal aborted it. The message is fit to show. */
export class ClientError extends Error {
  override readonly name: string = "ClientError"
  readonly code: ClientErrorCode
  readonly status: number | undefined
  /** The part of the request that was wrong. */
  readonly field: string | undefined

  constructor(code: ClientErrorCode, message: string, more: { status?: number; field?: string; cause?: unknown } = {}) {
    super(message, { cause: more.cause })
    this.code = code
    this.status = more.status
    this.field = more.field
  }
}
