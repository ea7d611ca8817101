// Programs that run other commands, and the variables that change what a command does.
import { gitDoubt } from "./git.ts"
import { type OptionSpec, oneOf, parseOptions, programOf } from "./options.ts"
import { unknown, type Word } from "./words.ts"

export interface Wrapping {
  /** It changes nothing that matters, so only what it runs needs to be allowed. */
  readonly transparent?: boolean
  readonly commands?: readonly (readonly Word[])[]
  readonly script?: string
  readonly doubt?: string
}

const HARMLESS_VARIABLE =
  /^(CI|DEBUG|TZ|TERM|LANG|LANGUAGE|LC_[A-Z]+|COLUMNS|(NO|FORCE)_COLOR|NODE_ENV|RUST_(BACKTRACE|LOG)|PYTHON(UNBUFFERED|DONTWRITEBYTECODE))$/
/** These only keep a program from waiting for a person. */
const HARMLESS_ASSIGNMENT = /^((GIT_)?PAGER=(cat)?|(GIT_(SEQUENCE_)?)?EDITOR=(true|:)|GIT_TERMINAL_PROMPT=0)$/
/** A shell variable in lower case is not exported, with these exceptions. */
export const isLocalVariable = (name: string): boolean =>
  HARMLESS_VARIABLE.test(name) ||
  (/^[a-z][a-z\d_]*$/.test(name) && !/_proxy$|^npm_|^histchars$|^auto_resume$/.test(name))

export const assignedName = (word: Word | undefined): string | undefined =>
  /^([A-Za-z_]\w*)\+?=/.exec(word?.text ?? "")?.[1]

interface Prefix extends OptionSpec {
  /** Operands that come before the command. */
  readonly skip?: number
  readonly transparent?: boolean
}

const PREFIXES = new Map<string, Prefix>(
  Object.entries({
    env: { short: "u:i", long: "unset= ignore-environment", transparent: true },
    time: { short: "pv", transparent: true },
    nice: { short: "n:0123456789", long: "adjustment=", transparent: true },
    timeout: {
      short: "k:s:v",
      long: "kill-after= signal= foreground preserve-status verbose",
      skip: 1,
      transparent: true,
    },
    stdbuf: { short: "i:o:e:", long: "input= output= error=", transparent: true },
    command: { short: "p", transparent: true },
    builtin: { transparent: true },
    exec: { short: "cla:", transparent: true },
    nohup: { transparent: true },
    setsid: { short: "cfw", long: "fork wait ctty" },
    ionice: { short: "c:n:t" },
    busybox: {},
    sudo: { short: "u:g:p:EHknSAb", long: "user= group= preserve-env non-interactive set-home" },
    doas: { short: "u:n" },
    xargs: {
      short: "0rtxn:P:I:L:d:s:E:",
      long: "null no-run-if-empty verbose max-args= max-procs= delimiter= max-chars=",
    },
  }),
)
const SHELLS = oneOf("sh bash dash ash zsh ksh mksh rbash")
// They take code, or change what later words mean.
const OPAQUE = oneOf("alias trap coproc enable hash shopt let mapfile readarray compgen complete bind fc fish csh tcsh")
/** They run a command that is somewhere among their arguments. */
export const RUNNERS = oneOf(`watch strace ltrace flock parallel su runuser pkexec chroot nsenter unshare script ssh
  taskset chrt unbuffer caffeinate npx bunx pnpx uvx xvfb-run systemd-run cross-env dotenv direnv entr hyperfine
  fakeroot valgrind gdb perf tmux screen`)

function unwrapPrefix(program: string, args: readonly Word[], prefix: Prefix): Wrapping {
  const parsed = parseOptions(args, prefix, true)
  const skipped = parsed.operands.slice(0, prefix.skip ?? 0)
  let inner = parsed.operands.slice(skipped.length)
  const isClear =
    parsed.known && [...skipped, ...parsed.values("n", "u", "k", "s")].every(({ kind }) => kind === "literal")
  const doubt = isClear && inner[0]?.text !== "-" ? undefined : `the options of ${program} are unusual`
  if (inner.length === 0) return { doubt }
  if (program === "xargs") {
    const [mark] = parsed.values("I")
    inner = mark
      ? inner.map((word) => (word.text.includes(mark.text) ? unknown(word.text) : word))
      : [...inner, unknown("…")]
  }
  const changesName = program === "exec" && parsed.options.length > 0
  const dropsVariables = program === "env" && parsed.options.length > 0
  return { commands: [inner], doubt, transparent: prefix.transparent && !changesName && !dropsVariables }
}

function unwrapShell(program: string, args: readonly Word[]): Wrapping | undefined {
  const parsed = parseOptions(args, { short: "celuxvno:", long: "login norc noprofile posix version" }, true)
  const [first] = parsed.operands
  if (parsed.has("version")) return undefined
  const isClear = parsed.known && first?.kind === "literal" && !/^[-+]|^\/(dev|proc)\//.test(first.text)
  const doubt = isClear ? undefined : `what ${program} will run is not known`
  return parsed.has("c") ? { script: first?.text, doubt } : doubt ? { doubt } : undefined
}

function unwrapFind(args: readonly Word[]): Wrapping | undefined {
  const commands: Word[][] = []
  let open: Word[] | undefined
  for (const word of args) {
    if (!open) {
      if (!/^-(exec|ok)(dir)?$/.test(word.text)) continue
      open = []
      commands.push(open)
    } else if (word.text === ";" || (word.text === "+" && open.at(-1)?.text === "{}")) open = undefined
    else open.push(word.text.includes("{}") ? unknown(word.text) : word)
  }
  const moves = args.some(({ text }) => /^-(exec|ok)dir$/.test(text))
  const isOpen = args.some(({ kind }) => kind === "unknown")
  const doubt = moves || isOpen ? "what find will run, or where, is not known" : undefined
  return commands.length > 0 || doubt ? { commands, doubt } : undefined
}

/** What this command runs besides itself. Nothing for an ordinary one. */
export function unwrap(words: readonly Word[]): Wrapping | undefined {
  const [first, ...args] = words
  if (!first) return undefined
  if (assignedName(first)) {
    const count = words.findIndex((word) => !assignedName(word))
    const names = (count < 0 ? words : words.slice(0, count)).map((word) => assignedName(word) ?? "")
    if (count < 0) return { transparent: names.every(isLocalVariable) }
    // After a wrapper such as nice, a word with a slash is the path of a program, and no assignment.
    const isPlain = words.slice(0, count).every(({ text, kind }) => kind === "literal" && !text.includes("/"))
    return {
      commands: [words.slice(count)],
      transparent:
        isPlain &&
        names.every((name, at) => HARMLESS_VARIABLE.test(name) || HARMLESS_ASSIGNMENT.test(words[at]?.text ?? "")),
    }
  }
  if (first.kind !== "literal") return { doubt: "the name of a command is only known when it runs" }
  const program = programOf(words)
  if (program === "command" && /^-[vV]$/.test(args[0]?.text ?? "")) return undefined
  const prefix = PREFIXES.get(program)
  if (prefix) {
    const wrapping = unwrapPrefix(program, args, prefix)
    return first.text === program ? wrapping : { ...wrapping, transparent: false }
  }
  if (SHELLS.has(program)) return unwrapShell(program, args)
  if (program === "find") return unwrapFind(args)
  const isOpen = args.some(({ kind }) => kind !== "literal")
  if (program === "eval") {
    return {
      script: args.map(({ text }) => text).join(" "),
      doubt: isOpen ? "what eval will run is not known" : undefined,
    }
  }
  const sourcesStream =
    (program === "source" || first.text === ".") && (isOpen || /^\/(dev|proc)\//.test(args[0]?.text ?? ""))
  if (OPAQUE.has(program) || sourcesStream) return { doubt: `what ${program} will run is not known` }
  // Builtins that take a variable's name also evaluate a subscript in it.
  if (/^(read|printf|test|\[|declare|typeset|local|export|readonly|unset|wait|getopts)$/.test(program)) {
    if (args.some(({ text }) => /\w\[/.test(text) && /\$\(|`/.test(text))) return { doubt: "a subscript may run code" }
  }
  const doubt = program === "git" ? gitDoubt(args) : undefined
  return doubt ? { doubt } : undefined
}
