// REUSE.toml covers every file, and LICENSES/ holds exactly the licences that it names.
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { z } from "zod"

const Reuse = z.object({
  annotations: z.array(
    z.object({
      path: z.union([z.string(), z.array(z.string())]),
      "SPDX-FileCopyrightText": z.union([z.string(), z.array(z.string())]),
      "SPDX-License-Identifier": z.string(),
    }),
  ),
})

export function checkLicences(root: string, files: readonly string[]): string[] {
  const { annotations } = Reuse.parse(Bun.TOML.parse(readFileSync(join(root, "REUSE.toml"), "utf8")))
  const globs = annotations.flatMap(({ path }) => path).map((pattern) => new Bun.Glob(pattern))
  const named = annotations.flatMap(
    (one) => one["SPDX-License-Identifier"].match(/(?!AND\b|OR\b|WITH\b)\b[\w.+-]+/g) ?? [],
  )
  const texts = new Set(named.map((licence) => `LICENSES/${licence}.txt`))
  return [
    ...[...texts].filter((text) => !files.includes(text)).map((text) => `${text} is missing`),
    ...files.flatMap((file) => {
      if (file.startsWith("LICENSES/")) return texts.has(file) ? [] : [`${file} is not used`]
      return globs.some((glob) => glob.match(file)) ? [] : [`${file} is not covered by REUSE.toml`]
    }),
  ]
}
