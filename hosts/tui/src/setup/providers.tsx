// What each built-in provider needs from a new user.
import { z } from "@tenon/sdk"
import { AskText, type TextQuestion } from "../dialogs/ask-text.tsx"
import { Picker } from "../dialogs/picker.tsx"
import type { Ui } from "../ui.ts"

export interface ProviderSetup {
  readonly provider: string
  readonly label: string
  readonly description: string
  /** By the environment variable that each answer stands for. */
  readonly questions: Readonly<Record<string, Omit<TextQuestion, "title">>>
  /** For a provider with no default model. */
  askModel?(ui: Ui, variables: Readonly<Record<string, string>>): Promise<string | undefined>
}

const isKey = (value: string): string | undefined =>
  /^[!-~]*$/.test(value) ? undefined : "That has characters that no key has. Clear it with ctrl+u, and paste it again."
const needed = (value: string): string | undefined => (value === "" ? "This is needed. Esc goes back." : undefined)

function isAddress(value: string): string | undefined {
  return /^https?:\/\//i.test(value) && URL.canParse(value)
    ? undefined
    : "Give an address that starts with http:// or https://."
}

const key = (where: string): Omit<TextQuestion, "title"> => ({
  text: `Paste an API key from ${where}.`,
  placeholder: "It is not shown",
  secret: true,
  check: (value) => needed(value) ?? isKey(value),
})

export const askText = (ui: Ui, question: TextQuestion): Promise<string | undefined> =>
  ui.dialogs.ask((done) => <AskText {...question} done={done} />)

async function listModels(baseUrl: string, apiKey: string): Promise<string[]> {
  const headers = apiKey ? { authorization: `Bearer ${apiKey}` } : undefined
  const response = await fetch(`${baseUrl.replace(/\/+$/, "")}/models`, { headers, signal: AbortSignal.timeout(3000) })
  const { data } = z.object({ data: z.array(z.object({ id: z.string() })) }).parse(await response.json())
  return data.map(({ id }) => id)
}

export const PROVIDER_SETUPS: readonly ProviderSetup[] = [
  {
    provider: "anthropic",
    label: "Anthropic",
    description: "Claude, with an API key",
    questions: { ANTHROPIC_API_KEY: key("console.anthropic.com") },
  },
  {
    provider: "openai",
    label: "OpenAI",
    description: "GPT, with an API key",
    questions: { OPENAI_API_KEY: key("platform.openai.com") },
  },
  {
    provider: "azure",
    label: "Azure OpenAI",
    description: "Your endpoint, key and deployment",
    questions: {
      AZURE_OPENAI_ENDPOINT: {
        text: "The resource's endpoint.",
        placeholder: "https://NAME.openai.azure.com",
        check: isAddress,
      },
      AZURE_OPENAI_API_KEY: key("the Azure portal"),
    },
    askModel: (ui) =>
      askText(ui, { title: "Azure OpenAI", text: "The deployment's name.", placeholder: "NAME", check: needed }),
  },
  {
    provider: "compatible",
    label: "Local or other server",
    description: "Ollama, llama.cpp, vLLM, OpenRouter",
    questions: {
      TENON_COMPATIBLE_BASE_URL: {
        text: "The address of its Chat Completions API. Ollama's is http://localhost:11434/v1.",
        placeholder: "http://HOST:PORT/v1",
        check: isAddress,
      },
      TENON_COMPATIBLE_API_KEY: { text: "Its key, if it needs one.", placeholder: "None", secret: true, check: isKey },
    },
    async askModel(ui, { TENON_COMPATIBLE_BASE_URL: url = "", TENON_COMPATIBLE_API_KEY: apiKey = "" }) {
      const choices = (await listModels(url, apiKey).catch(() => [])).map((value) => ({ value, label: value }))
      if (choices.length > 0)
        return ui.dialogs.ask((done) => <Picker title="Model" choices={choices} free done={done} />)
      return askText(ui, {
        title: "Model",
        text: `${url} gave no list of models. Type the model's id.`,
        placeholder: "ID",
        check: needed,
      })
    },
  },
]
