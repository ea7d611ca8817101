// Puts the files that a command line touches to the rules for files.
import { join } from "node:path"
import { type Context, realPath, userHome } from "@tenon/sdk"
import { type FileJudge, SECRETS } from "../files.ts"
import { builtIn, type FileAction, type Finding, type Rulebook } from "../rulebook.ts"
import { expandGlob, type Places, statOf, under, withHome } from "./places.ts"
import type { Descent, Reading } from "./readers.ts"
import type { Redirect } from "./script.ts"
import { literal, type Word } from "./words.ts"

const MOST_FILES = 20_000
const MOST_MENTIONS = 2000
const STREAMS = /^\/dev\/(null|stdin|stdout|stderr|zero|u?random|fd\/[012])$/

export interface Judges {
  readonly book: Rulebook
  readonly files: FileJudge
  readonly context: Context
}

/** An ask with no `save` can only be granted together with the whole command line. */
const unsaved = ({ save: _save, grantedBy: _grantedBy, ...finding }: Finding): Finding => finding
const isObjection = ({ effect }: Finding): boolean => effect !== "allow"
export const isDefault = ({ beat }: Finding): boolean => beat === undefined
export const isSecretAsk = (finding: Finding): boolean => isDefault(finding) && finding.rule?.resource === SECRETS

export class Touched {
  /** Not even the last part of some file's name is known before the command runs. */
  readonly unresolved = new Set<"read" | "edit">()
  readonly #judges: Judges
  readonly #home: string
  #files = MOST_FILES
  #mentions = MOST_MENTIONS

  constructor(judges: Judges) {
    this.#judges = judges
    this.#home = userHome(judges.context.env)
  }

  expand(words: readonly Word[], place: string | undefined): Word[] {
    return words.flatMap((word) => {
      if (word.kind !== "glob") return [word]
      const found = place === undefined || this.#files <= 0 ? undefined : expandGlob(word, place, this.#home)
      this.#files -= found?.length ?? 0
      return found ?? [{ ...word, kind: "unknown" }]
    })
  }

  /** Where a word leads. Nothing if that cannot be known. */
  #resolve(word: Word, place: string | undefined): string | undefined {
    const path = withHome(word, this.#home)
    if (word.kind !== "literal" || path.length > 4096 || (place === undefined && path[0] !== "/")) return undefined
    // These lead somewhere else for the command than for this process.
    if (/^\/+(\.\/+)*(proc\/+(self|thread-self)|dev\/+(fd|tcp|udp))\//.test(path)) return undefined
    try {
      return realPath(under(place ?? "", path))
    } catch {
      return undefined
    }
  }

  #judge(action: FileAction, path: string): Finding[] {
    const { files, context } = this.#judges
    const file = files.target(path)
    const actions: FileAction[] = file.inside
      ? [action === "external" ? "read" : action]
      : [...new Set([action, "external" as const])]
    return actions
      .map((one) => files.judge(one, file, context))
      .filter(isObjection)
      .map((finding) => (isDefault(finding) ? finding : { ...finding, reason: `${file.resource}: ${finding.reason}` }))
  }

  #unknown(action: "read" | "edit", why: string): Finding[] {
    const { book } = this.#judges
    const fallback = builtIn(action, "unknown files", "ask", why)
    return [action, "external"].map((one) => book.decideUnknown(one) ?? fallback).filter(isObjection)
  }

  file(action: "read" | "edit", word: Word, place: string | undefined): Finding[] {
    if (word.kind === "pipe" || (word.kind === "literal" && STREAMS.test(word.text))) return []
    const path = this.#resolve(word, place)
    if (path !== undefined) return this.#judge(action, path)
    if (!/\/[\w.-]+$/.test(word.text)) this.unresolved.add(action)
    const why = `which file ${word.text.slice(0, 80)} means is only known when the command runs`
    return [...this.#unknown(action, why), ...this.guard(action, [word], place)]
  }

  redirect({ action, target, places }: Redirect): Finding[] {
    return (places ?? [undefined]).flatMap((place) =>
      this.expand([target], place).flatMap((word) => this.file(action, word, place)),
    )
  }

  /** A working directory outside the project needs `external`. */
  folder(path: string): Finding[] {
    const real = this.#resolve(literal(path), undefined)
    return real === undefined || this.#judges.files.target(real).inside ? [] : this.#judge("external", real)
  }

  /** For words that may or may not be files: only a deny that names the file, or its protection, counts. */
  guard(action: "read" | "edit", words: readonly Word[], place: string | undefined, readsFolders = false): Finding[] {
    const from = place ?? this.#judges.context.directory
    const guess = (word: Word): Word =>
      word.kind === "literal"
        ? word
        : literal(
            word.text
              .replace(/^\$(PWD|\{PWD\}|\(pwd\))(?=\/)/, ".")
              .replace(/^\$(HOME|\{HOME\})(?=\/)/, () => this.#home),
          )
    return words.flatMap((word) => {
      const path = this.#mentions-- > 0 ? this.#resolve(guess(word), from) : undefined
      if (path === undefined || STREAMS.test(word.text)) return []
      if (action === "read" && !(readsFolders ? statOf(path) : statOf(path)?.isFile())) return []
      return this.#judge(action, path).filter(
        (one) => one.protected || (one.effect === "deny" && one.rule?.resource !== "*"),
      )
    })
  }

  async reading(reading: Reading, place: string | undefined): Promise<Finding[]> {
    const { contents = [], names = [], descent, git } = reading
    if (git) return this.#git(reading, git, place)
    const findings = names.flatMap((word) => this.file("read", word, place)).filter((one) => !isSecretAsk(one))
    for (const word of contents.filter(({ text }) => text !== "-")) {
      findings.push(...this.file("read", word, place))
      const root = descent && this.#resolve(word, place)
      if (root && statOf(root)?.isDirectory()) findings.push(...(await this.#descend(root, descent)))
    }
    return findings
  }

  /** Judges files that a command reaches without naming them. */
  #reached(paths: Iterable<string>, how: string): Finding[] {
    const { files, context } = this.#judges
    const found = new Map<unknown, Finding>()
    for (const path of paths) {
      if (this.#files-- <= 0)
        return [...found.values(), ...this.#unknown("read", `${how} more files than can be checked`)]
      const file = files.target(path)
      const finding = files.judge("read", file, context)
      if (!isObjection(finding)) continue
      const reason = `${how} ${file.resource}; leave that file out, or use the grep tool (${finding.reason})`
      if (finding.effect === "deny") return [{ ...finding, reason }]
      found.set(finding.rule?.resource, found.get(finding.rule?.resource) ?? unsaved({ ...finding, reason }))
    }
    return [...found.values()]
  }

  async #descend(root: string, descent: Descent): Promise<Finding[]> {
    const { descend } = await import("./descend.ts")
    const entries = descend(root, descent, this.#judges.context.project)
    const links: string[] = []
    function* files(): Generator<string> {
      for (const { path, isLink } of entries) {
        if (isLink) links.push(path)
        else yield path
      }
    }
    const findings = this.#reached(files(), "it would search")
    if (!descent.followsLinks) return findings
    const leadsOn = links.some((link) => statOf(link)?.isDirectory())
    return [
      ...findings,
      ...links.flatMap((link) => this.file("read", literal(link), undefined)),
      ...(leadsOn ? this.#unknown("read", "it follows links to other folders") : []),
    ]
  }

  async #git(reading: Reading, git: NonNullable<Reading["git"]>, place: string | undefined): Promise<Finding[]> {
    const { context } = this.#judges
    const { isOwnRepository, filesShown } = await import("./repository.ts")
    const folder = this.#resolve(literal(git.folder), place)
    if (folder === undefined || !isOwnRepository(folder, context.project)) {
      return [
        builtIn("bash", "*", "ask", "git would run in another repository"),
        ...(folder ? this.folder(folder) : []),
      ]
    }
    // `REVISION:PATH` counts from the root, unless the path starts with a dot.
    const blob = ({ text }: Word): Finding[] =>
      this.file("read", literal(text.replace(/^:/, "")), /^:(?!\.\.?\/)/.test(text) ? context.project : folder)
    const findings = (reading.contents ?? []).flatMap(blob)
    // Given a path outside, git diff compares any two folders.
    const paths = (reading.names ?? []).map((word) =>
      this.#resolve(literal(word.text.replace(/^~(?=\/)/, () => this.#home)), folder),
    )
    if (paths.some((path) => path === undefined || !this.#judges.files.target(path).inside)) {
      const outside = paths.flatMap((path) => (path ? this.#judge("read", path) : []))
      return [...findings, ...outside, ...this.#unknown("read", "git is given a path outside the project")]
    }
    if (!git.listing && !git.commits?.length) return findings
    const shown = await filesShown(git.listing ?? [], git.commits ?? [], folder, context)
    if (!shown) return [...findings, ...this.#unknown("read", "which files git would show is not known")]
    return [
      ...findings,
      ...this.#reached(
        shown.map((name) => join(context.project, name)),
        "it would show",
      ),
    ]
  }
}

export const placesOf = (places: Places): readonly (string | undefined)[] => places ?? [undefined]
