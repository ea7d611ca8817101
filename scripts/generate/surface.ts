// Writes surface/, the snapshot of all that later releases must keep. With --check it fails if that is stale.
import { execFileSync } from "node:child_process"
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { Api } from "@tenon/sdk/protocol"
import { publishedTypes } from "../surface/types.ts"

const root = join(import.meta.dirname, "../..")

function routes(): string {
  const endpoints = Object.values(Api.groups).flatMap((group) => Object.values(group.endpoints))
  return endpoints
    .map(({ method, path }) => `${path} ${method}\n`)
    .sort()
    .join("")
}

/** As the built command's help gives them, so that plugins' subcommands count too. */
function flags(): string {
  const HOME = mkdtempSync(join(tmpdir(), "tenon-surface-"))
  const help = (...args: string[]): string =>
    execFileSync(join(root, "bin/tenon"), [...args, "--help"], { cwd: HOME, env: { HOME }, encoding: "utf8" })
  try {
    const commands = [[], ...[...help().matchAll(/^ {2}tenon ([a-z]+) /gm)].map(([, name = ""]) => [name])]
    const lines = commands.flatMap((command) =>
      [...help(...command).matchAll(/^ +((?:-\w, )?--[\w-]+(?: \S+)?) {2}/gm)].map(
        ([, flag]) => `${["tenon", ...command, flag].join(" ")}\n`,
      ),
    )
    return lines.sort().join("")
  } finally {
    rmSync(HOME, { recursive: true, force: true })
  }
}

for (const [name, text] of Object.entries({ types: publishedTypes(root), routes: routes(), flags: flags() })) {
  const file = join(root, "surface", `${name}.txt`)
  if (!process.argv.includes("--check")) {
    mkdirSync(join(root, "surface"), { recursive: true })
    writeFileSync(file, text)
  } else if (!existsSync(file) || readFileSync(file, "utf8") !== text) {
    console.error(
      `surface/${name}.txt is stale. Run "bun scripts/generate/surface.ts", and read the diff: it may only add.`,
    )
    process.exitCode = 1
  }
}
