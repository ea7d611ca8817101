import type { ToolStatus } from "@tenon/sdk/client"
import type { Tone } from "../theme.ts"

/** Each has its own shape, so that they differ without colour too. */
export const STATUS_MARKS: Readonly<Record<ToolStatus, { readonly mark: string; readonly tone: Tone }>> = {
  pending: { mark: "○", tone: "muted" },
  waiting: { mark: "?", tone: "warn" },
  running: { mark: "●", tone: "accent" },
  done: { mark: "✓", tone: "good" },
  error: { mark: "✗", tone: "bad" },
  stopped: { mark: "–", tone: "muted" },
}
