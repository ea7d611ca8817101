// The terminal interface on a pseudo-terminal: time until it takes input, key-press latency, and idle CPU.
// bun testkit/bench/tui.ts [SIZE MULTIPLIER]. TENON_BENCH_PEER is the path of an agent to start side by side.
// That agent may call home as it starts. To keep it from that, run this under `unshare -n`, with loopback up.
import { execFileSync } from "node:child_process"
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { basename, join } from "node:path"

const scale = Number(process.argv[2] ?? 1)
const peer = process.env.TENON_BENCH_PEER
const TENON = join(import.meta.dirname, "../../bin/tenon")
const MESSAGES = 2 * Math.ceil(2500 * scale)
const STARTS = Math.max(1, Math.round(7 * Math.min(scale, 1)))
const KEYS = 100
const IDLE_SECONDS = Math.max(1, 10 * Math.min(scale, 1))

const root = realpathSync(mkdtempSync(join(tmpdir(), "tenon-bench-")))
const directory = join(root, "project")
mkdirSync(directory)
execFileSync("git", ["init", "--quiet"], { cwd: directory })
const env = {
  PATH: process.env.PATH,
  HOME: join(root, "home"),
  TERM: "xterm-256color",
  LANG: "C.UTF-8",
  ANTHROPIC_API_KEY: "unused",
  ANTHROPIC_BASE_URL: "http://tenon.invalid",
  OPENCODE_DISABLE_AUTOUPDATE: "1",
  OPENCODE_DISABLE_MODELS_FETCH: "1",
  OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
  OPENCODE_CONFIG_CONTENT: JSON.stringify({ autoupdate: false, share: "disabled" }),
}
mkdirSync(env.HOME)

/** What a terminal answers at once. Left unanswered, a program would be charged for waiting. */
const REPLIES = [
  ["\x1b]10;?", "\x1b]10;rgb:dddd/dddd/dddd\x07"],
  ["\x1b]11;?", "\x1b]11;rgb:0000/0000/0000\x07"],
  ["\x1b[6n", "\x1b[1;1R"],
  ["\x1b[c", "\x1b[?62;22c"],
] as const

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN

function start(command: string[]) {
  let output = ""
  let onOutput = (): void => undefined
  const decoder = new TextDecoder()
  const terminal = new Bun.Terminal({
    cols: 100,
    rows: 30,
    data(self, bytes) {
      const text = decoder.decode(bytes, { stream: true })
      for (const [query, reply] of REPLIES) if (text.includes(query)) self.write(reply)
      output += text
      onOutput()
    },
  })
  const cooked = terminal.localFlags
  const began = performance.now()
  const child = Bun.spawn(command, { cwd: directory, env, terminal })
  return {
    began,
    pid: child.pid,
    type: (text: string): void => void terminal.write(text),
    isRaw: (): boolean => terminal.localFlags !== cooked,
    /** Resolves with the time at which this text is next drawn. */
    drawn(text: string): Promise<number> {
      output = ""
      return new Promise((resolve, reject) => {
        const timer = setTimeout(() => reject(new Error(`${command[0]} never drew ${text}.`)), 120_000)
        onOutput = () => {
          if (!output.includes(text)) return
          clearTimeout(timer)
          resolve(performance.now())
        }
      })
    },
    async stop(): Promise<void> {
      child.kill()
      const timer = setTimeout(() => child.kill("SIGKILL"), 3000)
      await child.exited
      clearTimeout(timer)
      terminal.close()
    },
  }
}

/** Ready means that a typed key is drawn. The key is offered again and again, as an agent may drop early ones. */
async function timeToInput(command: string): Promise<number> {
  const agent = start([command])
  const typing = setInterval(() => agent.isRaw() && agent.type("§"), 10)
  const ready = await agent.drawn("§").finally(() => clearInterval(typing))
  await agent.stop()
  return ready - agent.began
}

async function timeToModel(): Promise<number> {
  const agent = start([TENON])
  const ready = await agent.drawn("anthropic/")
  await agent.stop()
  return ready - agent.began
}

function writeSession(id: string, messages: number): void {
  const usage = { input: 10, output: 10, cacheRead: 0, cacheWrite: 0 }
  const text = (words: string) => [{ type: "text", text: words }]
  const answer = (at: number) => `Answer **${at}**:\n\n- a point\n- another\n\n\`\`\`ts\nconst value = ${at}\n\`\`\``
  const turns = Array.from({ length: messages / 2 }, (_, at) => [
    { type: "turn.started", data: { resumed: false } },
    { type: "user.message", data: { content: text(`Question ${at}`) } },
    { type: "assistant.message", data: { model: "anthropic/bench", content: text(answer(at)), stop: "end", usage } },
    { type: "turn.finished", data: { reason: "done" } },
  ])
  const events = [
    { type: "session.created", data: { directory, project: directory } },
    ...turns.flat(),
    { type: "notice", data: { level: "info", message: "¶" } },
  ]
  const time = new Date(0).toISOString()
  const lines = events.map((event, at) => `${JSON.stringify({ v: 1, seq: at + 1, time, session: id, ...event })}\n`)
  mkdirSync(join(env.HOME, ".tenon/sessions"), { recursive: true })
  writeFileSync(join(env.HOME, `.tenon/sessions/${id}.jsonl`), lines.join(""))
}

/** User and system time, in ticks of 10 ms. Linux only. */
function cpuMs(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1)?.split(" ") ?? []
  return (Number(fields[11]) + Number(fields[12])) * 10
}

async function inSession(messages: number): Promise<void> {
  const id = `ses_bench${messages}`
  writeSession(id, messages)
  const agent = start([TENON, "--session", id])
  const opened = (await agent.drawn("¶")) - agent.began
  const effort = process.platform === "linux" ? ` (${cpuMs(agent.pid)} ms of CPU)` : ""
  await Bun.sleep(1000)
  const latencies: number[] = []
  for (let count = 0; count < KEYS; count++) {
    const key = "αβγδεζηθ".charAt(count % 8)
    const drawn = agent.drawn(key)
    const pressed = performance.now()
    agent.type(key)
    latencies.push((await drawn) - pressed)
    await Bun.sleep(30)
  }
  const slow = latencies.toSorted((a, b) => a - b)[Math.floor(KEYS * 0.95)] ?? Number.NaN
  console.log(
    `${messages} messages: open in ${opened.toFixed(0)} ms${effort}, key press ${median(latencies).toFixed(1)} ms (95th percentile ${slow.toFixed(1)})`,
  )
  if (process.platform === "linux") {
    await Bun.sleep(3000)
    const before = cpuMs(agent.pid)
    await Bun.sleep(IDLE_SECONDS * 1000)
    const share = (cpuMs(agent.pid) - before) / (IDLE_SECONDS * 10)
    const resident = Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${agent.pid}/status`, "utf8"))?.[1]) / 1024
    console.log(`${messages} messages: idle at ${share.toFixed(1)}% of a core, in ${resident.toFixed(0)} MiB`)
  }
  await agent.stop()
}

try {
  const agents = peer ? [TENON, peer] : [TENON]
  const times = agents.map((): number[] => [])
  const booted: number[] = []
  // In turns, and the first round only warms each agent's caches.
  for (let round = 0; round <= STARTS; round++) {
    for (const [at, agent] of agents.entries()) times[at]?.push(await timeToInput(agent))
    booted.push(await timeToModel())
  }
  const medians = times.map((all) => median(all.slice(1)))
  for (const [at, agent] of agents.entries())
    console.log(`${basename(agent)}: ready for input in ${medians[at]?.toFixed(0)} ms`)
  if (peer) console.log(`ratio: ${((medians[0] ?? 0) / (medians[1] ?? 0)).toFixed(2)}`)
  console.log(`tenon: host booted in ${median(booted.slice(1)).toFixed(0)} ms`)
  await inSession(0)
  await inSession(MESSAGES)
} finally {
  rmSync(root, { recursive: true, force: true })
}
