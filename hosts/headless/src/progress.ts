// Turns events into the lines that a person follows on stderr.
import {
  type KnownEvent,
  type PermissionRequest,
  showControls,
  stripControls,
  type ToolCall,
  textOf,
} from "@tenon/sdk/host"
import { describeNotice } from "./output.ts"

const LINE = 160
const ERROR_LINES = 6
const PREVIEW_LINES = 60

const count = (tokens: number): string => String(Math.round(tokens)).replace(/\B(?=(\d{3})+$)/g, ",")

const indent = (text: string, by: string): string => text.replace(/^/gm, by)

function oneLine(text: string, limit = LINE): string {
  const line = stripControls(text.slice(0, limit * 4))
    .replace(/\s+/g, " ")
    .trim()
  return line.length > limit ? `${line.slice(0, limit - 1).toWellFormed()}…` : line
}

/** A call's name and its first text argument, which by custom is what it acts on. */
function describeCall({ name, arguments: json }: ToolCall): string {
  try {
    const args = JSON.parse(json)
    const values = [args.command, args.pattern, args.path, ...Object.values(args).flat()]
    return oneLine(`${name} ${values.find((value) => typeof value === "string") ?? ""}`)
  } catch {
    return oneLine(name)
  }
}

/** The end of a failure says the most: the exit code, or the remedy. */
function describeFailure(text: string): string {
  const lines = text.split("\n").filter((line) => line.trim() !== "")
  const shown = lines.length > ERROR_LINES ? [lines[0] ?? "", "…", ...lines.slice(2 - ERROR_LINES)] : lines
  return shown.map((line) => `  ! ${oneLine(line, 600)}`).join("\n")
}

export function describeRequest({ action, resources, reason, preview, save }: PermissionRequest): string {
  const lines = preview && !resources.includes(preview.text) ? preview.text.trimEnd().split("\n") : []
  const more = lines.length > PREVIEW_LINES ? [`… and ${lines.length - PREVIEW_LINES} more lines`] : []
  const details = [
    ...(reason ? [reason] : []),
    ...lines.slice(0, PREVIEW_LINES),
    ...more,
    ...save.map((grant) => `"always" would allow: ${grant.action} ${grant.resource}`),
  ]
  return showControls(
    [`Permission needed: ${action} ${resources.join(", ")}`, ...details].join("\n").replace(/\n/g, "\n  "),
  )
}

export class Progress {
  readonly #calls = new Map<string, ToolCall>()
  readonly #children = new Set<string>()
  readonly #counted = new Set<string>()
  readonly #spent = { input: 0, cached: 0, output: 0, cost: 0 }

  /** With `streamed`, the root session's text is on the screen already. */
  describe(event: KnownEvent, streamed: boolean): string | undefined {
    const isChild = this.#children.has(event.session)
    const text = this.#describe(event, isChild, streamed && !isChild)
    return text && isChild ? indent(text, "    ") : text
  }

  /** Keeps an answer's calls, to name each when it starts, and counts them. */
  noteCalls({ session, data }: Pick<KnownEvent<"assistant.message">, "session" | "data">): number {
    const calls = data.content.filter((part) => part.type === "tool_call")
    for (const call of calls) this.#calls.set(`${session} ${call.id}`, call)
    return calls.length
  }

  noteChild(session: string): void {
    this.#children.add(session)
  }

  /** What this run spent, subagents included. */
  get spending(): string | undefined {
    const { input, cached, output, cost } = this.#spent
    if (input + output === 0) return undefined
    const tokens = `${count(input)} tokens in${cached > 0 ? ` (${count(cached)} cached)` : ""}, ${count(output)} out`
    return cost > 0 ? `${tokens}, $${cost.toFixed(4)}` : tokens
  }

  #describe({ type, data, session }: KnownEvent, isChild: boolean, streamed: boolean): string | undefined {
    // A subagent's total is left out if its own events were counted.
    if (type === "assistant.message" || (type === "usage.recorded" && !this.#counted.has(data.source))) {
      this.#counted.add(session)
      this.#spent.input += data.usage.input + data.usage.cacheRead + data.usage.cacheWrite
      this.#spent.cached += data.usage.cacheRead
      this.#spent.output += data.usage.output
      this.#spent.cost += data.cost ?? 0
    }
    switch (type) {
      case "session.created":
        if (data.root !== undefined) this.noteChild(session)
        return undefined
      case "session.spawned":
        this.noteChild(data.session)
        return `  subagent ${data.session}`
      case "assistant.message": {
        const goesOn = this.noteCalls({ session, data }) > 0 || data.stop === "pause"
        return goesOn && !streamed ? textOf(data.content).trim() : undefined
      }
      case "tool.started":
        return this.#announce(session, data.callId) ?? `> ${data.name}`
      case "tool.finished": {
        const unstarted = this.#announce(session, data.callId)
        return [unstarted, data.isError && describeFailure(textOf(data.content))].filter(Boolean).join("\n")
      }
      case "model.retried":
        return `retry ${data.attempt} of ${data.attempts} in ${(data.waitMs / 1000).toFixed(1)} s: ${oneLine(data.reason, 300)}`
      case "compaction.completed":
        return `compacted: ${count(data.tokensBefore)} to ${count(data.tokensAfter)} tokens (${data.compactor})`
      case "compaction.failed":
        return data.trigger === "manual" ? undefined : `warning: Compaction failed: ${data.error.message}`
      case "capability.activated":
        return `  activated ${data.id}`
      case "notice":
        return describeNotice(data)
      case "turn.finished":
        return isChild ? `subagent ${data.reason}${data.error ? `: ${data.error.message}` : ""}` : undefined
      default:
        return undefined
    }
  }

  #announce(session: string, callId: string): string | undefined {
    const key = `${session} ${callId}`
    const call = this.#calls.get(key)
    this.#calls.delete(key)
    return call && `> ${describeCall(call)}`
  }
}
