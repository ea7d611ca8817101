// What a git command line means for permissions.
import { oneOf, parseOptions } from "./options.ts"
import type { Reading } from "./readers.ts"
import { literal, type Word } from "./words.ts"

const GLOBAL = {
  short: "C:c:Pvh",
  long: "no-pager no-optional-locks literal-pathspecs version help git-dir= work-tree= namespace=",
}
const HARMLESS_SETTING =
  /^((user\.(name|email)|color\.[\w.]+|advice\.\w+|core\.quotepath|init\.defaultbranch|commit\.gpgsign)=|core\.pager=cat$)/i
const LISTS = oneOf("status rev-parse ls-files ls-tree describe shortlog rev-list merge-base show-ref check-ignore")
const SHOWS = oneOf("log diff show blame grep")
/** Git takes any unambiguous start of a long option. */
const UNSAFE = `output ext-diff textconv no-index open-files-in-pager contents show-signature untracked help stdin file
  no-exclude-standard exclude-from exclude-per-directory ignore-revs-file recurse-submodules submodule alternate-refs
  remerge-diff find-copies-harder parseopt resolve-git-dir`.split(/\s+/)
const SUMMARY = /^(--(stat|shortstat|numstat|name-only|name-status|summary|raw|no-patch|quiet)(=|$)|-s$)/
const NO_PATCH =
  /^(-\d+|-n\d*|-[iz]|-[SG].*|--(oneline|graph|all|decorate|format|pretty|date|author|since|until|after|before|grep|max-count|skip|reverse|(no-)?merges|first-parent|follow|abbrev-commit|(no-)?color|branches|tags|remotes|cached|staged|diff-filter)(=.*)?)$/s
const VALUED = /^(-[nSGLeAB]|--(grep|author|since|until|after|before|max-count|skip))$/
const TAKES_NO_VALUE =
  /^(-[a-dhiklnpqrsuvwzEFHPRW]+|-[ABCU]?\d+|--.*=.*|--(cached|staged|patch|stat|name-only|name-status|(no-)?color|word-diff|check|ignore-case|line-number))$/s
const BRANCH_LISTING =
  /^(-[arvl]+|--(all|remotes|list|verbose|show-current|(no-)?merged|(no-)?color|(sort|format|contains)=.*))$/s
const NAMES_ONLY = ["--name-only", "-z", "--no-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules"]

/** The arguments from the subcommand on. */
export const gitSubcommand = (args: readonly Word[]): readonly Word[] => parseOptions(args, GLOBAL, true).operands

/** A setting such as `core.fsmonitor` would have the next `git status`, which needs no approval, run a program. */
function setsUnknownKey(args: readonly Word[]): boolean {
  const parsed = parseOptions(args, { short: "f:", long: "file= type= default=" })
  const words = parsed.operands.map(({ text }) => text)
  if (/^(get|list|unset)$/.test(words[0] ?? "") || parsed.has("get", "get-all", "get-regexp", "unset")) return false
  const [key, value] = words.slice(words[0] === "set" ? 1 : 0)
  return value !== undefined && !HARMLESS_SETTING.test(`${key}=${value}`)
}

/** Why this call may run any program at all. */
export function gitDoubt(args: readonly Word[]): string | undefined {
  const global = parseOptions(args, GLOBAL, true)
  const [subcommand, ...rest] = global.operands
  const setsProgram = global.values("c").some(({ text, kind }) => kind !== "literal" || !HARMLESS_SETTING.test(text))
  if (!global.known || setsProgram || global.has("git-dir")) return "the options of git may make it run another program"
  if (subcommand && subcommand.kind !== "literal") return "the subcommand of git is only known when it runs"
  if (subcommand?.text === "config" && setsUnknownKey(rest)) return "the setting may make git run another program later"
  const line = [subcommand, ...rest].map((word) => word?.text).join(" ")
  const runs =
    /^(submodule .*foreach|bisect run|filter-branch|difftool|rebase .*(?<= )(-i?x|--ex)|grep .*(?<= )(-O|--op)|clone .*(?<= )(-[cu]|--config))/s.test(
      line,
    ) || rest.some(({ text }) => /^(--(upload-pack|receive-pack|exec)(=|$)|ext::)/.test(text))
  return runs ? `git ${subcommand?.text} is told to run another program` : undefined
}

/** The files that it is told to change. */
export function gitChanges(args: readonly Word[]): readonly Word[] {
  const [subcommand, ...rest] = gitSubcommand(args)
  const parsed = parseOptions(rest, { long: "output=" })
  const changesOperands = /^(mv|rm|restore)$/.test(subcommand?.text ?? "") && !parsed.has("cached", "staged")
  return changesOperands ? parsed.operands : parsed.values("output")
}

function isListing(subcommand: string, rest: readonly string[]): boolean {
  const line = rest.join(" ")
  if (subcommand === "branch" || subcommand === "tag") {
    const takesPatterns = rest.includes("--list") || rest.includes("-l")
    return rest.every((text) => BRANCH_LISTING.test(text) || (takesPatterns && !text.startsWith("-")))
  }
  if (subcommand === "remote") return /^(-v|--verbose)?$/.test(line)
  if (subcommand === "stash" || subcommand === "worktree") return line === "list"
  return subcommand === "reflog" && /^(-n ?\d+|-\d+)?$/.test(line)
}

/** A git command that names the files whose content this one shows. */
function listingFor(subcommand: string, options: readonly string[], operands: readonly string[]): string[] | undefined {
  const isQuiet = options.every((text) => NO_PATCH.test(text) || SUMMARY.test(text))
  if (isQuiet && (subcommand === "log" || options.some((text) => SUMMARY.test(text)))) return undefined
  const log = ["log", "--format=", "-m", "--root", "--no-show-signature", ...NAMES_ONLY]
  if (subcommand === "grep") return ["ls-files", "-z", "--full-name", "--error-unmatch", ...operands]
  if (subcommand === "diff") {
    return [
      "diff",
      ...NAMES_ONLY,
      ...options.filter((text) => /^--(cached|staged|merge-base)$/.test(text)),
      ...operands,
    ]
  }
  const isSimple = options.every((text) =>
    /^(-[puw]|-U\d+|-n?\d+|--(patch|oneline|stat|(no-)?color|(format|pretty)=.*))$/.test(text),
  )
  if (isSimple) {
    const counts = options.filter((text) => /^-n?\d+$/.test(text))
    return [...log, ...(subcommand === "show" ? ["--no-walk"] : []), ...counts, ...operands]
  }
  // Other options may reach any commit, and files beside the named ones.
  return [...log, "--all", "--reflog"]
}

export function gitReading(args: readonly Word[]): Reading | undefined {
  const global = parseOptions(args, GLOBAL, true)
  const [subcommand = "", ...rest] = global.operands.map(({ text }) => text)
  const folders = global.values("C").map(({ pattern, text }) => (pattern[0] === "~" ? undefined : text))
  const git = { folder: folders[0] ?? "." }
  const isClear =
    global.known &&
    args.every(({ kind }) => kind === "literal") &&
    folders.length <= 1 &&
    !folders.includes(undefined) &&
    !global.has("c", "h", "help", "git-dir", "work-tree", "namespace")
  if (subcommand === "") return { plain: isClear && global.has("version", "v") }
  if (isListing(subcommand, rest)) return { plain: isClear, git }
  if (!LISTS.has(subcommand) && !SHOWS.has(subcommand)) return undefined

  const options: string[] = []
  const operands: string[] = []
  // If an operand is really an option's value, it narrows nothing.
  let isAmbiguous = false
  for (let at = 0; at < rest.length; at++) {
    const text = rest[at] ?? ""
    if (operands.includes("--") || text === "--" || !text.startsWith("-")) operands.push(text)
    else if (
      VALUED.test(text) &&
      SHOWS.has(subcommand) &&
      !(text === "-n" && subcommand !== "log") &&
      !(/^-[eSG]$/.test(text) && subcommand === "blame") &&
      (subcommand === "grep") === /^-[eAB]$/.test(text)
    ) {
      options.push(`${text}${text.length > 2 ? "=" : ""}${rest[++at] ?? ""}`)
    } else {
      options.push(text)
      isAmbiguous ||=
        (!TAKES_NO_VALUE.test(text) || (subcommand === "diff" && /l$/.test(text))) && /^[^-]/.test(rest[at + 1] ?? "")
    }
  }
  const unsafeLetter =
    subcommand === "grep" ? /[fO]/ : subcommand === "status" ? /v/ : subcommand === "blame" ? /[SC]/ : /[COX]/
  const isUnsafe = (text: string): boolean => {
    if (!text.startsWith("--")) return !/^-[SGLe]./.test(subcommand === "blame" ? "" : text) && unsafeLetter.test(text)
    const name = text.slice(2).split("=")[0] ?? ""
    return UNSAFE.some((unsafe) => unsafe.startsWith(name)) || (subcommand === "status" && "verbose".startsWith(name))
  }
  const plain = isClear && !options.some(isUnsafe) && !(isAmbiguous && /^(diff|grep)$/.test(subcommand))
  if (LISTS.has(subcommand)) return { plain, git }

  if (subcommand === "grep" && !options.some((text) => text.startsWith("-e")))
    operands.splice(operands[0] === "--" ? 1 : 0, 1)
  const blobs = operands.filter((text) => text.includes(":") && !/^:[!^(/]/.test(text))
  const others = operands.filter((text) => !blobs.includes(text))
  const ranges = options.filter((text) => text.startsWith("-L") && text.includes(":"))
  const contents = [...blobs, ...ranges].map((text) => `:${text.replace(/^(-L.*|:\d|[^:{]*(\{[^}]*\}[^:{]*)*):/s, "")}`)
  const listing =
    subcommand === "blame" || (blobs.length > 0 && others.length === 0)
      ? undefined
      : listingFor(subcommand, options, others)
  return {
    plain,
    contents: [...contents, ...(subcommand === "blame" ? others : [])].map(literal),
    names: others.map(literal),
    // An object's id does not tell which file it is.
    git: {
      ...git,
      listing,
      commits: subcommand === "log" ? [] : others.filter((text) => /^[\da-f]{4,64}($|[\^~])/i.test(text)),
    },
  }
}
