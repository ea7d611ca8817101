import { type CliCommand, estimateTokens, jsonLine, TenonError } from "@tenon/sdk"

/** A line break in a folder's name must not pass for another entry. */
const shown = (text: string): string => (/\p{Cc}/u.test(text) ? jsonLine(text) : text)

export const contextCommand: CliCommand = {
  name: "context",
  description: "List the instruction files that apply here, and those left out",
  flags: { json: { type: "boolean", description: "Print JSON" } },
  async run({ args, flags, print }, context) {
    if (args.length > 0) {
      throw new TenonError("invalid", `tenon context takes no argument, but got "${args[0]}". Run it in that folder.`)
    }
    const loaded = await context.slots.contextLoader?.load(context)
    const { rejected = [], skipped = [] } = loaded ?? {}
    const files = (loaded?.files ?? []).map(({ path, content }) => ({
      path,
      bytes: Buffer.byteLength(content),
      tokens: estimateTokens(content),
    }))
    const loader = context.registry.slots.find(({ slot }) => slot === "contextLoader")?.plugin
    if (flags.json) return print(jsonLine({ loader, files, rejected, skipped }))

    if (files.length > 0) print(`Instructions from ${loader}, in order. The last one wins.`)
    else print("No instruction file applies here. To add one, write AGENTS.md at the project's root.")
    for (const { path, bytes, tokens } of files) print(`  ${shown(path)}  ${bytes} bytes, about ${tokens} tokens`)
    for (const [title, list] of Object.entries({ Rejected: rejected, "Left out": skipped })) {
      if (list.length > 0) print(`${title}:`)
      for (const { path, reason } of list) print(`  ${shown(path)}: ${shown(reason)}`)
    }
  },
}
