// What `always` saves for a command.
import { exactly } from "../patterns.ts"
import { oneOf, programOf } from "./options.ts"
import { readingOf } from "./readers.ts"
import type { Invocation } from "./script.ts"
import { spell } from "./words.ts"
import { assignedName, RUNNERS } from "./wrappers.ts"

const INTERPRETER =
  /^(python|pypy|node|nodejs|deno|tsx|ts-node|ruby|irb|perl|php|lua|luajit|Rscript|R|julia|java|osascript|pwsh|tclsh|[gmn]?awk|(ba|da|a|z|k)?sh|source|\.|sqlite|psql|mysql|mongosh|redis-cli|ed|ex|vim?|nvim|emacs)[\d.]*$/
const DESTRUCTIVE = oneOf(`rm rmdir unlink shred mv cp ln dd tee truncate install chmod chown chgrp kill pkill killall
  mkfs fdisk parted wipefs mount umount shutdown reboot crontab curl wget scp sftp rsync nc socat tar unzip zip patch
  rimraf trash dropdb env sudo doas xargs export declare typeset local readonly unset read exec`)
const DANGEROUS_VERB = oneOf(`rm rmi remove delete del destroy drop prune purge clean reset restore checkout switch
  rebase push publish unpublish uninstall kill stop down apply deploy exec x dlx eval config api branch tag stash
  worktree update-ref reflog gc submodule remote`)
/** Their first operand is a file or a text, not a subcommand. */
const NO_SUBCOMMANDS = oneOf("touch mkdir sleep pytest jest vitest tsc eslint prettier mypy black rustc gcc cc clang")
const TOOLBOXES = oneOf(`git npm pnpm yarn bun cargo go uv pip pip3 poetry docker podman kubectl helm gh aws gcloud az
  terraform apt apt-get brew systemctl dotnet mvn gradle bundle composer make just`)
const GROUPS = oneOf("gh aws gcloud az")

const isName = (text: string | undefined): text is string => /^[a-z][\w:-]*$/i.test(text ?? "")

/** The words that stay fixed in a grant for this command. Nothing if only the exact command may be saved. */
function prefixOf({ words }: Invocation): string[] | undefined {
  const program = programOf(words)
  const [first = "", second, third] = words.map(({ text, kind }) => (kind === "literal" ? text : "-"))
  const isRisky = INTERPRETER.test(program) || DESTRUCTIVE.has(program.split(".")[0] ?? "") || RUNNERS.has(program)
  if (isRisky || assignedName(words[0]) || spell(words.slice(0, 1)) !== first || readingOf(words, false))
    return undefined
  if (NO_SUBCOMMANDS.has(program)) return [first]
  if (!isName(second)) return TOOLBOXES.has(program) || second === undefined ? undefined : [first]
  if (DANGEROUS_VERB.has(second) || (program !== "git" && DANGEROUS_VERB.has(third ?? ""))) return undefined
  if (/^run(-script)?$/.test(second) && program !== "cargo") {
    return /^(npm|pnpm|yarn|bun)$/.test(program) && isName(third) ? [first, second, third] : undefined
  }
  if (GROUPS.has(program) || /^(compose|container|image|volume|system|pip|tool|mod|workspace)$/.test(second)) {
    return isName(third) && third !== "run" ? [first, second, third] : undefined
  }
  return [first, second]
}

/** A pattern for this command. Nothing if its words alone do not say what it does. */
export function offerFor(command: Invocation): string | undefined {
  const gate = [...command.outer, command].find(({ role }) => role === "gate")
  const prefix = command.role === "program" ? prefixOf(command) : undefined
  if (prefix && !gate) return `${exactly(prefix.join(" "))} *`
  const args = command.words.slice(1).map(({ text }) => text)
  const runsItsInput =
    INTERPRETER.test(programOf(command.words)) &&
    !/^(--version|-[vV])$/.test(args.join(" ")) &&
    (args.every((text) => text.startsWith("-")) ||
      args.some((text) => /^(-|\/dev\/.*)$/.test(text)) ||
      /sql|mongo|redis/.test(programOf(command.words)))
  const isOpen = [...command.words, ...(gate?.words ?? [])].some(({ kind }) => kind === "unknown" || kind === "pipe")
  return isOpen || runsItsInput ? undefined : exactly(spell((gate ?? command).words))
}
