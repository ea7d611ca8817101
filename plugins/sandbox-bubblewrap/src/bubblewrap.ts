import { execFile } from "node:child_process"
import { existsSync } from "node:fs"
import { delimiter, dirname, isAbsolute, join } from "node:path"
import {
  isInside,
  type Launch,
  makeSessionFolder,
  type SessionContext,
  type SetupContext,
  TenonError,
} from "@tenon/sdk"
import { environmentFor, readOnlyStores } from "./environment.ts"
import { gitPaths, runnableParts } from "./git.ts"
import { layOut } from "./layout.ts"
import { type Mount, Mounts } from "./mounts.ts"
import { Namespaces } from "./namespaces.ts"
import { Placeholders } from "./placeholders.ts"

const PROBE_MS = 10_000

/** Root may write to these without any capability. */
const KERNEL_SETTINGS = ["sys", "sysrq-trigger", "irq", "bus"].map((name) => `/proc/${name}`)
const SYSTEM = [
  ...["--dev", "/dev", "--bind", "/proc", "/proc"],
  ...KERNEL_SETTINGS.flatMap((path) => ["--ro-bind-try", path, path]),
]

/** How a command is started, or why it cannot be. */
type Way = { readonly prefix: readonly string[]; readonly namespaces?: Namespaces } | { readonly obstacle: string }

export class Bubblewrap {
  readonly #setup: SetupContext
  readonly #placeholders = new Placeholders()
  readonly #takesOverlay = new Map<string, boolean>()
  #way: Promise<Way>
  /** Then nothing guarded the hooks of one that the command made. */
  #ranWithoutRepository = false

  constructor(setup: SetupContext) {
    this.#setup = setup
    this.#way = this.#probe()
  }

  async obstacle(): Promise<string | undefined> {
    const way = await this.#current()
    return "obstacle" in way ? way.obstacle : undefined
  }

  async wrap({ argv, cwd, env }: Launch, context: SessionContext): Promise<Launch> {
    const way = await this.#current()
    if ("obstacle" in way) throw new TenonError("config", `The sandbox stopped working: ${way.obstacle}.`)
    const scratch = makeSessionFolder(context)
    this.#placeholders.keepStubsIn(dirname(scratch))
    this.#ranWithoutRepository ||= !existsSync(join(context.project, ".git"))
    const mounts = layOut(context, scratch, this.#placeholders)
    for (const path of readOnlyStores(env, mounts)) {
      if (await this.#canOverlay(way.prefix, path)) mounts.add({ path, kind: "throwaway" })
    }
    return {
      argv: [...way.prefix, ...mounts.toArguments(SYSTEM), "--chdir", cwd, "--", ...argv],
      cwd,
      env: environmentFor(env, scratch, mounts),
    }
  }

  async endTurn({ project, session }: SessionContext): Promise<void> {
    this.#placeholders.tidy()
    if (!this.#ranWithoutRepository || !existsSync(join(project, ".git"))) return
    this.#ranWithoutRepository = false
    const parts = runnableParts(gitPaths(project))
    if (parts.length === 0) return
    await session.notify({
      level: "warning",
      message: `The new repository came with hooks or settings that Git would run outside the sandbox: ${parts.join(", ")}.`,
      remedy: "Read them before you run git here.",
    })
  }

  async close(): Promise<void> {
    const way = await this.#way
    if ("prefix" in way) await way.namespaces?.close()
    this.#placeholders.tidy({ isClosing: true })
  }

  /** It takes bubblewrap 0.11, and not every file system allows it. */
  async #canOverlay(prefix: readonly string[], path: string): Promise<boolean> {
    const works = this.#takesOverlay.get(path) ?? (await tryOut(prefix, { path, kind: "throwaway" })) === undefined
    this.#takesOverlay.set(path, works)
    return works
  }

  #current(): Promise<Way> {
    const isLost = (way: Way): boolean =>
      "prefix" in way && way.namespaces?.isOpen === false && !this.#setup.signal.aborted
    this.#way = this.#way.then((way) => (isLost(way) ? this.#probe() : way))
    return this.#way
  }

  async #probe(): Promise<Way> {
    if (process.platform !== "linux") return { obstacle: "bubblewrap needs Linux" }
    const [bwrap, nsenter, bash] = ["bwrap", "nsenter", "bash"].map((name) => this.#find(name))
    if (!bwrap) return { obstacle: "bubblewrap (bwrap) is not on the PATH" }
    const network = this.#setup.config.sandbox?.network !== false
    // From a user namespace of its own, a command cannot open the memory, environment or root of any other process.
    const confined = [bwrap, "--unshare-user", "--unshare-ipc", "--cap-drop", "ALL"]

    const namespaces = nsenter && bash ? await Namespaces.open({ bwrap, nsenter, bash }, network, PROBE_MS) : undefined
    if (namespaces) {
      const prefix = [...namespaces.entry, ...confined]
      if ((await tryOut(prefix)) === undefined) return { prefix, namespaces }
      await namespaces.close()
    }
    const prefix = network ? confined : [...confined, "--unshare-net"]
    const failure = await tryOut(prefix)
    if (failure !== undefined) return { obstacle: `bubblewrap does not work here (${failure})` }
    this.#setup.report({
      level: "info",
      message: "Commands cannot get a process list of their own here, so they see the machine's.",
      remedy: "Install nsenter (util-linux); in a container, allow mounting /proc.",
    })
    return { prefix }
  }

  /** Never one from the project, where a command could have put it. */
  #find(name: string): string | undefined {
    const { env, project } = this.#setup
    const isTrusted = (folder: string): boolean => isAbsolute(folder) && (project === "/" || !isInside(project, folder))
    const folders = (env.PATH ?? "/usr/bin").split(delimiter).filter(isTrusted)
    return folders.map((folder) => join(folder, name)).find(existsSync)
  }
}

/** Gives the complaint, if there is one. */
function tryOut([program = "", ...args]: readonly string[], mount?: Mount): Promise<string | undefined> {
  const mounts = new Mounts()
  if (mount) mounts.add(mount)
  const all = [...args, ...mounts.toArguments(SYSTEM), "/bin/sh", "-c", ":"]
  return new Promise((resolve) => {
    execFile(program, all, { cwd: "/", env: {}, timeout: PROBE_MS }, (error, _stdout, stderr) =>
      resolve(error ? stderr.trim().split("\n")[0] || `it ended with ${error.code ?? error.signal}` : undefined),
    )
  })
}
