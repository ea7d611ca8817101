import type { Context } from "@tenon/sdk"
import { hiddenPaths } from "./hidden.ts"
import { namesMachineTemporary } from "./temporary.ts"

const MISSING = /No such file|not found|ENOENT|cannot (access|open|stat)|does not exist/i
const OFFLINE =
  /Network is unreachable|ENETUNREACH|EAI_AGAIN|ENOTFOUND|resolve host|name resolution|Name or service not known|(Couldn't|Failed to|Could not) connect|Connection ?refused|ECONNREFUSED/i

const CAUSES: readonly (readonly [RegExp, string])[] = [
  [/^(bwrap|nsenter): /m, "it could not be set up"],
  [
    /Read-only file system|\bEROFS\b|resource busy|\bEBUSY\b|could not (write|lock) config file/i,
    "only the project and $TMPDIR are writable, and .git/hooks, .git/config and .tenon are not",
  ],
  [
    /Permission denied \(publickey|Host key verification failed|could not read Username|gpg failed to sign|Unable to locate credentials|gh auth login|\b(E401|ENEEDAUTH|ERR_PNPM_FETCH_401)\b/,
    "it hides the user's keys and credentials",
  ],
  [
    /destination path '\.' already exists|contains files that could conflict:\s+\.tenon/,
    "an empty .tenon folder stands in the project while commands run, so use a subfolder",
  ],
  [
    /no new privileges|^sudo: |Cannot change ownership|chown.*(not permitted|Invalid argument)/im,
    "it grants no privileges",
  ],
  [
    /docker\.sock|Docker daemon|Failed to connect to (user scope )?bus|open display/i,
    "it hides the machine's services",
  ],
]

function causeOf(output: string, context: Context): string | undefined {
  const known = CAUSES.find(([pattern]) => pattern.test(output))
  if (known) return known[1]
  if (context.config.sandbox?.network === false && OFFLINE.test(output)) return "its network is off"
  const complaints = output.split("\n").filter((line) => MISSING.test(line))
  const hidden =
    complaints.length > 0 && hiddenPaths(context).find(({ path }) => complaints.some((line) => line.includes(path)))
  if (hidden) return `it hides ${hidden.path}${hidden.reason ? ` (${hidden.reason})` : ""}`
  return complaints.some((line) => namesMachineTemporary(line, context.project))
    ? "commands have a /tmp of their own, so write the file with a command, or in the project"
    : undefined
}

export function explain(output: string, context: Context): string | undefined {
  const cause = causeOf(output, context)
  return (
    cause &&
    `The sandbox is the likely cause: ${cause}. If there is no other way, call again with unsandboxed: true, which asks the user.`
  )
}
