import { join } from "node:path"
import { saveCredentials, saveModel } from "@tenon/loader"
import type { DirectoryStatus } from "@tenon/sdk/client"
import { tenonHome } from "@tenon/sdk/host"
import { Choose } from "../dialogs/choose.tsx"
import { shortPath } from "../text.ts"
import type { Ui } from "../ui.ts"
import { askText, PROVIDER_SETUPS, type ProviderSetup } from "./providers.tsx"

/** `model` is set when the user named one. Nothing means that they skipped it. */
export type SetupOutcome = { readonly provider: string; readonly model?: string } | undefined

async function setUp(ui: Ui, { provider, label, questions, askModel }: ProviderSetup): Promise<SetupOutcome> {
  const variables: Record<string, string> = {}
  for (const [variable, question] of Object.entries(questions)) {
    const value = await askText(ui, { title: label, ...question })
    if (value === undefined) return undefined
    variables[variable] = value
  }
  const id = await askModel?.(ui, variables)
  if (askModel && id === undefined) return undefined
  const model = id && `${provider}/${id}`
  await saveCredentials(tenonHome(ui.env), variables)
  if (model) await saveModel(ui.env, model)
  return { provider, model }
}

export async function firstRun(ui: Ui, status: DirectoryStatus, playDemo?: () => Promise<void>): Promise<SetupOutcome> {
  const file = shortPath(join(tenonHome(ui.env), "credentials.json"), ui.env.HOME)
  const text = [
    { text: "Tenon needs a model. Choose where it comes from, or look around first.\n" },
    {
      text: `What you enter is kept in ${file}, which only you can read. Variables such as ANTHROPIC_API_KEY work too.`,
      tone: "muted" as const,
    },
  ]
  const offered = PROVIDER_SETUPS.filter(({ provider }) => status.providers.some(({ name }) => name === provider))
  const entries = [
    ...offered.map((value) => ({ value, label: value.label, description: value.description })),
    ...(playDemo
      ? [{ value: "demo" as const, label: "Play the demo", description: "A scripted tour that needs no key" }]
      : []),
  ]
  for (let unbidden = true; ; unbidden = false) {
    const chosen = await ui.dialogs.ask<ProviderSetup | "demo">(
      (done) => <Choose<ProviderSetup | "demo"> title="Choose a model" text={text} entries={entries} done={done} />,
      { unbidden },
    )
    if (chosen === undefined) return undefined
    const outcome = await (chosen === "demo" ? playDemo?.() : setUp(ui, chosen))?.catch(ui.fail)
    if (outcome) return outcome
  }
}
