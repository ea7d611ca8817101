import type { Flags, Stack } from "@tenon/loader"
import type { Environment } from "@tenon/sdk"

export interface TuiOptions {
  /** The default plugins. Configuration and `flags` add to them and replace them, as for `tenon`. */
  readonly stack?: Stack
  /** By default, the working directory. */
  readonly directory?: string
  readonly flags?: Flags
  /** Open this session. */
  readonly session?: string
  /** Open the directory's latest session. */
  readonly latest?: boolean
  /** Sent as soon as the session is there. */
  readonly prompt?: string
  /** Play the scripted tour in a scratch repository, which `keep` leaves behind. */
  readonly demo?: { readonly keep?: boolean }
  /** Ask for a provider's key or address, even if there is a model. */
  readonly setup?: boolean
  /** Use a running server, in place of a host in this process. */
  readonly attach?: { readonly url: string; readonly token?: string }
  readonly env?: Environment
}
