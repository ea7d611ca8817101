import {
  type AnswerContent,
  definePlugin,
  type ModelEvent,
  type ModelInfo,
  type ModelRequest,
  type Plugin,
  type StopReason,
  type Usage,
} from "@tenon/sdk"

export interface ScriptedAnswer {
  readonly text?: string
  readonly reasoning?: string
  /** A string `input` is sent as it is, so it can be broken JSON. */
  readonly calls?: readonly { readonly name: string; readonly input?: unknown; readonly id?: string }[]
  readonly stop?: StopReason
  /** Default: none is reported, so the kernel estimates. */
  readonly usage?: Partial<Usage>
  /** Thrown after the text has streamed. */
  readonly error?: Error
  /** Awaited after the text has streamed, to hold the answer open. */
  readonly until?: Promise<unknown>
}

type Reply = string | ScriptedAnswer
export type ScriptStep = Reply | ((request: ModelRequest, index: number) => Reply | Promise<Reply>)

export interface ScriptedModel extends Plugin {
  /** Every request so far. */
  readonly requests: readonly ModelRequest[]
}

/** A provider plugin whose model, `scripted/model`, follows a list of steps, or one function for every request. */
export function scriptedModel(
  script: readonly ScriptStep[] | Exclude<ScriptStep, Reply>,
  { name = "scripted", ...info }: Partial<ModelInfo> & { readonly name?: string } = {},
): ScriptedModel {
  const requests: ModelRequest[] = []
  async function* stream(request: ModelRequest): AsyncGenerator<ModelEvent> {
    const index = requests.push(request) - 1
    const step = typeof script === "function" ? script : script[index]
    if (step === undefined) throw new Error(`the script has no step for request ${index + 1}.`)
    const reply = typeof step === "function" ? await step(request, index) : step
    const {
      text,
      reasoning,
      calls = [],
      stop = "end",
      usage,
      error,
      until,
    }: ScriptedAnswer = typeof reply === "string" ? { text: reply } : reply
    if (reasoning) yield { type: "reasoning", text: reasoning }
    if (text) yield { type: "text", text }
    await until
    if (error) throw error
    const content: AnswerContent = [
      ...(reasoning === undefined
        ? []
        : [{ type: "reasoning" as const, text: reasoning, native: { signature: `signed-${index}` } }]),
      ...(text === undefined ? [] : [{ type: "text" as const, text }]),
      ...calls.map(({ name, input = {}, id }, position) => ({
        type: "tool_call" as const,
        id: id ?? `call_${index}_${position}`,
        name,
        arguments: typeof input === "string" ? input : JSON.stringify(input),
      })),
    ]
    yield { type: "done", content, stop, usage: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, ...usage } }
  }
  const describe = (): ModelInfo => ({ contextWindow: 200_000, maxOutputTokens: 8192, ...info })
  return { ...definePlugin({ name, providers: [{ name, models: ["model"], describe, stream }] }), requests }
}
