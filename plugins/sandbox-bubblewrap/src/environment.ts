// The home folder is read-only, so temporary files and caches move to the session's folder.
import { existsSync } from "node:fs"
import { join } from "node:path"
import { realPath, userHome } from "@tenon/sdk"
import type { Mounts } from "./mounts.ts"

type Variables = Readonly<Record<string, string>>

/** Each variable, and where in the home folder its cache is by default. */
const CACHES: Variables = {
  XDG_CACHE_HOME: ".cache",
  npm_config_cache: ".npm",
  BUN_INSTALL_CACHE_DIR: ".bun/install/cache",
  YARN_GLOBAL_FOLDER: ".yarn/berry",
}
/** Caches that follow `XDG_CACHE_HOME`, unless they are set. */
const FOLLOWERS = ["NPM_CONFIG_CACHE", "PIP_CACHE_DIR", "UV_CACHE_DIR", "GOCACHE", "YARN_CACHE_FOLDER", "CCACHE_DIR"]

/** Downloads that a build needs to find, and to add to. Moving these would lose all that is in them. */
const STORES = [".cargo/registry", ".cargo/git", "go/pkg", ".m2/repository", ".gradle", ".ivy2", ".nuget/packages"]

export const readOnlyStores = (env: Variables, mounts: Mounts): string[] =>
  STORES.map((name) => join(userHome(env), name))
    .filter(existsSync)
    .map((path) => realPath(path))
    .filter((path) => mounts.kindAt(path) === "read")

export function environmentFor(env: Variables, scratch: string, mounts: Mounts): Variables {
  const home = userHome(env)
  const isWritable = (path: string): boolean => mounts.kindAt(realPath(join("/", path))) === "write"
  const result: Record<string, string> = { ...env, TMPDIR: scratch, TENON_SANDBOX: "bubblewrap" }
  for (const [name, usual] of Object.entries(CACHES)) {
    const current = env[name] ?? env[name.toUpperCase()] ?? join(home, usual)
    if (!isWritable(current)) result[name] = join(scratch, "cache", usual)
  }
  for (const name of FOLLOWERS) if (env[name] && !isWritable(env[name])) delete result[name]
  // Browsers are installed there, not cached.
  result.PLAYWRIGHT_BROWSERS_PATH ??= join(env.XDG_CACHE_HOME ?? join(home, ".cache"), "ms-playwright")
  // Root's tar restores owners, which takes a privilege that it lacks here.
  if (process.getuid?.() === 0) result.TAR_OPTIONS ??= "--no-same-owner"
  return result
}
