// The one registry of slash commands: running them, queueing them, and offering them to the model.
import type { Owned } from "../compose/catalog.ts"
import { type CommandResult, isEvent } from "../contracts/events.ts"
import type { Command, Tool, ToolParameters } from "../contracts/plugin.ts"
import { blame, messageOf, TenonError } from "../errors.ts"
import type { Instance } from "../host/instance.ts"
import { framesByContext, makeSessionContext, type SessionFrame } from "../services/context.ts"
import { abortable } from "../signals.ts"
import { newId, redact } from "../text.ts"
import { Runner } from "./runner.ts"

export interface CommandTicket {
  readonly id: string
  /** It waits behind a response that is under way. */
  readonly queued: boolean
  /** Never rejects: a failure has `isError`. */
  readonly result: Promise<CommandResult>
}

const STOP_GRACE_MS = 4000

export function findCommand({ catalog }: Instance, name: string): Owned<Command> {
  const found = catalog.commands.get(name.replace(/^\//, ""))
  if (found) return found
  const known = [...catalog.commands.keys()].sort().map((one) => `/${one}`)
  throw new TenonError("invalid", `Unknown command "${name}". The commands are: ${known.join(", ") || "none"}.`)
}

export async function submitCommand(
  frame: SessionFrame,
  given: string,
  args: string,
  origin: { readonly byModel?: true } = {},
): Promise<CommandTicket> {
  const { instance, log } = frame
  const { name, when = "now" } = findCommand(instance, given).value
  const id = newId("inp")
  const busy = instance.core.runners.has(log.id)
  if (when === "now" && busy) {
    const result = log.hold(() => runCommand(frame, { id, name, args }))
    instance.core.instances.keep(instance, result)
    return { id, queued: false, result: result.catch((error) => ({ text: messageOf(error), isError: true })) }
  }
  // Going through the runner keeps it in order with prompts, and lets an interrupt reach it.
  const outcome = Promise.withResolvers<CommandResult>()
  instance.core.awaitedCommands.add(id)
  const unsubscribe = instance.core.subscribe((event) => {
    if (event.session !== log.id) return
    if (isEvent(event, "command.finished") && event.data.input === id) {
      const { input: _input, name: _name, ...result } = event.data
      outcome.resolve(result)
    }
  })
  const stop = (): void => {
    unsubscribe()
    instance.core.awaitedCommands.delete(id)
  }
  try {
    await log.append("input.queued", {
      id,
      command: name,
      text: args,
      ...origin,
      delivery: when === "idle" ? "followup" : "steer",
    })
    const withdrawn = (error?: string): CommandResult => ({
      text: error ?? `/${name} was withdrawn before it ran.`,
      isError: true,
    })
    void Runner.wake(frame, "commands").finished.then((last) => outcome.resolve(withdrawn(last?.error?.message)))
  } catch (error) {
    stop()
    throw error
  }
  return { id, queued: busy, result: outcome.promise.finally(stop) }
}

/** One that a crash left in the queue is dropped: run days later, or again beside its repeat, /undo would do harm. */
export async function takeCommand(frame: SessionFrame, id: string, name: string, args: string): Promise<void> {
  if (frame.instance.core.awaitedCommands.has(id)) return void (await runCommand(frame, { id, name, args }))
  await frame.log.append("input.withdrawn", { id })
  const message = `/${name} was still queued when the session stopped, and was not run.`
  await frame.log.append("notice", { level: "warning", message })
}

export async function runCommand(
  frame: SessionFrame,
  input: { id?: string; name: string; args: string },
): Promise<CommandResult> {
  const { id, name, args } = input
  const { instance, log } = frame
  await log.append("command.started", { input: id, name, args })
  let result: CommandResult
  try {
    const { plugin, value } = findCommand(instance, name)
    const safePoint = (value.when ?? "now") === "now" ? undefined : frame.safePoint
    const running = blame(plugin, `in /${name}`, () =>
      value.run(args, makeSessionContext({ ...frame, safePoint }, plugin)),
    )
    const given = await abortable(running, frame.signal, STOP_GRACE_MS)
    result = typeof given === "string" ? { text: given } : { ...given, text: given?.text ?? "" }
  } catch (error) {
    result = { text: messageOf(error), isError: true }
  }
  result = { ...result, text: redact(result.text, instance.secrets) }
  await log.append("command.finished", { ...result, input: id, name })
  return result
}

function commandParameters(usage: string | undefined): ToolParameters<{ args: string }> {
  const schema = { type: "object", properties: usage ? { args: { type: "string", description: usage } } : {} }
  const validate = (value: unknown): { value: { args: string } } => ({
    value: {
      args: typeof value === "object" && value && "args" in value && typeof value.args === "string" ? value.args : "",
    },
  })
  return {
    "~standard": { version: 1, vendor: "tenon", validate, jsonSchema: { input: () => schema, output: () => schema } },
  }
}

export function commandTools(commands: readonly Command[]): Tool<{ args: string }>[] {
  return commands.flatMap(({ name, description, usage, when = "now", model, grantsRights }) => {
    if (!model || grantsRights) return []
    const tool: Tool<{ args: string }> = {
      name: model.name,
      description: model.description ?? description,
      parameters: commandParameters(usage),
      discoverable: true,
      aliases: [`/${name}`],
      profiles: ["standard", "plan"],
      effects: () => model.effects ?? [{ action: "tool", resource: model.name }],
      async run({ args }, context) {
        const frame = framesByContext.get(context)
        if (!frame) throw new TenonError("internal", `/${name} was called outside a session.`)
        if (when === "now") {
          const { text, isError } = await runCommand(frame, { name, args })
          return { content: text, isError }
        }
        await submitCommand(frame, name, args, { byModel: true })
        return `/${name} runs ${when === "round" ? "before your next step" : "when this turn ends"}.`
      },
    }
    return [tool]
  })
}
