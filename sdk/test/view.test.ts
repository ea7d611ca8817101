import {
  cacheHitRate,
  contextShare,
  describeItem,
  emptyInbox,
  emptyView,
  formatTokens,
  parseInput,
  reduce,
  reduceAll,
  reduceInbox,
  summarizeCall,
} from "@tenon/sdk/client"
import { expect, test } from "vitest"

const NONE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 }
const text = (said) => [{ type: "text", text: said }]
const user = (said) => ["user.message", { content: text(said) }]
const answer = (content, usage = {}, cost = undefined) => [
  "assistant.message",
  { model: "a/b", content, stop: "end", usage: { ...NONE, ...usage }, cost },
]
const calls = (id, args) => answer([{ type: "tool_call", id, name: "bash", arguments: JSON.stringify(args) }])
const request = { id: "per_1", session: "s", ancestors: [], callId: "c", action: "bash", resources: ["ls"] }

/** Numbers the events that are stored, going on from the view. */
function play(view, ...steps) {
  let { seq } = view
  const live = (type) => /^delta\.|^session\.(synced|idle)$/.test(type)
  const events = steps.map(([type, data]) => ({ session: "s", type, data, ...(!live(type) && { v: 1, seq: ++seq }) }))
  const result = reduceAll(view, events)
  expect(events.reduce(reduce, view)).toEqual(result)
  return result
}
const begin = (...steps) => play(emptyView("s"), ["turn.started", {}], user("hello"), ...steps)

test("an answer keeps its key from the first delta, and other items keep their identity", () => {
  const before = begin()
  const streaming = play(
    before,
    ["delta.text", { text: "He" }],
    ["delta.reasoning", { text: "hm" }],
    ["notice", { level: "info", message: "meanwhile" }],
    ["delta.text", { text: "llo" }],
  )
  expect(streaming.items.map((item) => item.text ?? item.message)).toEqual(["hello", "meanwhile", "hm", "Hello"])
  const stored = play(streaming, answer([{ type: "reasoning", text: "hm" }, ...text("Hello!")]))
  expect(stored.items.map(({ key }) => key)).toEqual(streaming.items.map(({ key }) => key))
  expect(stored.items[3]).toMatchObject({ text: "Hello!", streaming: false })
  expect(stored.items[0]).toBe(before.items[0])
  expect([before.items.length, streaming.items[3].streaming]).toEqual([1, true])
})

test("a repeated seq, another session's event and an unknown type are passed over", () => {
  const view = begin()
  const event = { v: 1, seq: view.seq, session: "s", type: "user.message", data: { content: text("again") } }
  expect(reduce(view, event)).toBe(view)
  expect(reduce(view, { ...event, seq: 9, session: "other" })).toBe(view)
  expect(reduce(view, { session: "s", type: "new.live", data: {} })).toBe(view)
  expect(play(view, ["plugin.thing", null], ["plugin.other", {}])).toEqual({ ...view, seq: view.seq + 2 })
})

test("a retry drops what streamed before it", () => {
  const retry = ["model.retried", { attempt: 1, attempts: 5, waitMs: 1500, reason: "429" }]
  const { items } = begin(["delta.text", { text: "lost" }], retry, ["delta.text", { text: "new" }])
  expect([items.length, items[2].text]).toEqual([3, "new"])
  expect(describeItem(items[1]).text).toBe("Retrying in 1.5 s (1 of 5): 429")
})

test("a call waits, runs with bounded live output, and ends with its result and diff", () => {
  const waiting = begin(calls("c", { command: "ls\n-l" }), ["permission.asked", request], ["permission.asked", request])
  expect([waiting.permissions, waiting.items[1].status, waiting.items[1].summary]).toEqual([
    [request],
    "waiting",
    "ls -l",
  ])
  const output = ["delta.output", { callId: "c", text: `${"😀".repeat(50_000)}.` }]
  const running = play(waiting, ["permission.replied", { id: "per_1" }], ["tool.started", { callId: "c" }], output)
  expect([running.permissions, running.items[1].status]).toEqual([[], "running"])
  expect(running.items[1].output.length).toBeLessThanOrEqual(32_000)
  expect(running.items[1].output.isWellFormed()).toBe(true)
  const done = play(running, ["tool.finished", { callId: "c", content: text("ok"), details: { diff: "+a" } }], output)
  expect(done.items[1]).toMatchObject({ status: "done", output: "ok", diff: "+a" })
})

test("usage, cost, cache hits and the context meter follow answers and compactions", () => {
  const view = begin(
    ["request.configured", { model: "a/b", profile: "plan", contextWindow: 1000 }],
    answer(text("a"), { input: 100, cacheRead: 300, output: 100 }, 0.25),
    ["usage.recorded", { usage: { ...NONE, input: 200 }, cost: 0.5 }],
  )
  expect([view.model, view.cost, cacheHitRate(view), contextShare(view)]).toEqual(["a/b", 0.75, 0.5, 0.5])
  const compacted = play(
    view,
    ["compaction.started", { trigger: "manual" }],
    ["compaction.completed", { summary: "short", tokensBefore: 12_345, tokensAfter: 100 }],
  )
  expect([contextShare(compacted), compacted.items.length]).toEqual([0.1, 3])
  expect(describeItem(compacted.items[2]).text).toBe("Compacted from 12k to 100 tokens.")
})

test("a rewind takes back items, activations and the meter, but not the command that did it or the cost", () => {
  const kept = begin(answer(text("a"), { input: 100 }, 1))
  const view = play(
    kept,
    user("more"),
    ["capability.activated", { id: "skill:x" }],
    answer(text("b"), { input: 900 }, 1),
    ["command.started", { input: "i", name: "undo", args: "" }],
    ["history.rewound", { toSeq: kept.seq + 1 }],
    ["command.finished", { input: "i", name: "undo", text: "Undone." }],
  )
  expect(view.items.map(({ kind }) => kind)).toEqual(["user", "assistant", "command", "rewind"])
  expect([view.items[2].output, view.contextTokens, view.activated, view.cost]).toEqual(["Undone.", 100, [], 2])
})

test("a failure that could not be stored is shown, and ends the turn", () => {
  const view = begin(
    ["delta.text", { text: "a" }],
    ["session.idle", { error: { code: "storage", message: "Disk full." } }],
  )
  expect([view.running, view.items.length]).toEqual([false, 2])
  expect(describeItem(view.items[1])).toEqual({ level: "error", text: "Disk full." })
})

test("a request keeps its object across a reconnect", () => {
  const inbox = reduceInbox(emptyInbox, { type: "permission.asked", data: request })
  const synced = reduceInbox(inbox, { type: "inbox.synced", data: { permissions: [{ ...request }], questions: [] } })
  expect(synced.permissions[0]).toBe(request)
})

test("shared wording", () => {
  expect(summarizeCall("grep", { pattern: "a", path: "src" })).toBe("a in src")
  expect(summarizeCall("read", { path: "a.ts", offset: 9 })).toBe("a.ts:9")
  expect(summarizeCall("ask_user", { questions: [{ header: "A" }, { header: "B" }] })).toBe("A, B")
  expect(summarizeCall("mine", { n: 1, deep: { a: null } })).toBe('n: 1, deep: {"a":null}')
  expect(summarizeCall("bash", { command: "😀".repeat(500) }).isWellFormed()).toBe(true)
  expect([999, 1000, 1540, 999_999].map(formatTokens)).toEqual(["999", "1k", "1.5k", "1M"])
  expect(parseInput("/compact the\ntests ")).toEqual({ name: "compact", args: "the\ntests" })
  expect(parseInput("/etc/hosts is broken")).toBeUndefined()
})

test("a resumed turn ends the compaction that a crash cut short, and a full disk leaves it resumable", () => {
  const started = ["turn.started", { resumed: true }]
  const view = play(emptyView(), started, user("go"), ["compaction.started", { trigger: "threshold" }], started)
  expect(view.items.at(-1)).toMatchObject({ kind: "compaction", status: "stopped" })
  const error = { code: "storage", message: "The disk is full." }
  expect(play(view, ["turn.finished", { reason: "failed", error }]).resumable).toBe(true)
})
