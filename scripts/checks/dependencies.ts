import { readFileSync } from "node:fs"
import { join } from "node:path"
import { dependenciesOf, LIBRARY_FOLDERS, readManifest } from "../build/manifests.ts"

export function checkDependencies(root: string): string[] {
  const published = readManifest(root).dependencies
  const missing = dependenciesOf(root, LIBRARY_FOLDERS)
    .filter(([name, version]) => published[name] !== version)
    .map(([name, version]) => `the published library needs "${name}": "${version}" in the root package.json`)
  // An address would tie every clone to the registry that one contributor used.
  const hasAddress = /"https?:\/\//.test(readFileSync(join(root, "bun.lock"), "utf8"))
  return [...new Set(missing), ...(hasAddress ? ["bun.lock holds a download address"] : [])]
}
