// Installs need the registries and proxies in ~/.npmrc, so commands get a copy that lacks only its credentials.
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { type Environment, errorCode, realPath, userHome } from "@tenon/sdk"

const CREDENTIAL = /^[ \t\uFEFF;#]*(\S*:)?(_authToken|_auth|_password|key)[ \t]*=(?![ \t"']*\$\{).*/gim

/** Nothing if the file is missing or holds no credential. */
export function npmrcWithoutCredentials(env: Environment): { path: string; content: string } | undefined {
  const path = realPath(join(userHome(env), ".npmrc"))
  try {
    const whole = readFileSync(path, "utf8")
    const content = whole.replace(CREDENTIAL, "")
    return content === whole ? undefined : { path, content }
  } catch (error) {
    // Then a command cannot read it either.
    if (["ENOENT", "EACCES", "EISDIR", "ENOTDIR"].includes(errorCode(error) ?? "")) return undefined
    throw error
  }
}
