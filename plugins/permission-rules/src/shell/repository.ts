// Asks git which files a command would show. This runs before any approval and outside the sandbox, so it only runs
// in the project's own repository, whose configuration is protected, and with all that could start a program turned off.
import { execFile } from "node:child_process"
import { existsSync } from "node:fs"
import { delimiter, dirname, isAbsolute, join } from "node:path"
import { type Context, isInside } from "@tenon/sdk"

const TIMEOUT_MS = 3000
const SETTINGS = ["core.fsmonitor=false", "core.hooksPath=/dev/null", "diff.relative=false", "protocol.allow=never"]

/** Another repository, also a bare one, brings a configuration that any command could have written. */
export function isOwnRepository(folder: string, project: string): boolean {
  if (!isInside(project, folder)) return false
  for (let at = folder; at !== project; at = dirname(at)) {
    if (existsSync(join(at, ".git")) || existsSync(join(at, "HEAD"))) return false
  }
  return existsSync(join(project, ".git")) || !existsSync(join(project, "HEAD"))
}

/** Paths from the project's root. Nothing if git cannot tell. */
export async function filesShown(
  listing: readonly string[],
  commits: readonly string[],
  folder: string,
  { env, project, signal }: Context,
): Promise<string[] | undefined> {
  const PATH = (env.PATH ?? "").split(delimiter).filter((one) => isAbsolute(one) && !isInside(project, one))
  const variables = { PATH: PATH.join(delimiter), HOME: env.HOME, GIT_OPTIONAL_LOCKS: "0", GIT_NO_LAZY_FETCH: "1" }
  const git = (args: readonly string[], settings: readonly string[] = []): Promise<string | undefined> =>
    new Promise((resolve) => {
      const argv = [...[...SETTINGS, ...settings].flatMap((setting) => ["-c", setting]), ...args]
      const options = { cwd: folder, env: variables, timeout: TIMEOUT_MS, maxBuffer: 16 << 20, signal }
      execFile("git", argv, options, (error, output) => resolve(error ? undefined : output))
    })

  if (!existsSync(join(project, ".git"))) return undefined
  const keys = listing[0] === "diff" ? (await git(["config", "--list", "--name-only", "-z"]))?.split("\0") : []
  const filters = keys?.filter((key) => key.startsWith("filter."))
  if (!filters || filters.some((key) => key.includes("="))) return undefined
  const objects = commits.filter((name) => !existsSync(join(folder, name))).map((name) => `${name}^{commit}`)
  if (objects.length > 0 && (await git(["rev-parse", ...objects])) === undefined) return undefined
  const output =
    listing.length > 0
      ? await git(
          listing,
          filters.map((key) => `${key}=`),
        )
      : ""
  // A repository with no commit has no history to show.
  if (output === undefined && listing[0] === "log" && (await git(["rev-list", "-n1", "--all"])) === "") return []
  return output === undefined ? undefined : [...new Set(output.split("\0").filter(Boolean))]
}
