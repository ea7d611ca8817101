import { spawnSync } from "node:child_process"
import agentsMd from "@tenon/plugin-agents-md"
import summary from "@tenon/plugin-compaction-summary"
import window from "@tenon/plugin-compaction-window"
import ledger from "@tenon/plugin-permission-ledger"
import rules from "@tenon/plugin-permission-rules"
import questions from "@tenon/plugin-questions"
import bubblewrap from "@tenon/plugin-sandbox-bubblewrap"
import bm25 from "@tenon/plugin-search-bm25"
import trigram from "@tenon/plugin-search-trigram"
import jsonl from "@tenon/plugin-store-jsonl"
import * as kit from "@tenon/testkit"
import { describe, expect, test } from "vitest"

const hasBubblewrap = spawnSync("bwrap", ["--ro-bind", "/", "/", "true"]).status === 0
const denySecrets = { config: { permissions: [{ action: "*", resource: ".env", effect: "deny" }] } }

describe.each([
  [agentsMd, kit.contextLoaderSuite, { files: { "AGENTS.md": "Use tabs." } }],
  [summary, kit.compactorSuite],
  [window, kit.compactorSuite],
  [bm25, kit.capabilityIndexSuite],
  [trigram, kit.capabilityIndexSuite],
  [rules, kit.permissionPolicySuite, denySecrets],
  [bubblewrap, kit.sandboxSuite],
  [ledger, kit.permissionLedgerSuite],
  [questions, kit.interactionsSuite],
  [jsonl, kit.sessionStoreSuite],
  [kit.memoryStore, kit.sessionStoreSuite],
])("$name", (plugin, suite, options) => suite(test.skipIf(plugin === bubblewrap && !hasBubblewrap), plugin, options))

const spoiled = (make, change) => () => {
  const sound = make()
  return { ...sound, ...change(sound) }
}
const suites = { ...kit }
let loads = 0

test.each([
  [
    "contextLoader",
    "that puts a counter in the prompt",
    { load: () => ({ files: [{ path: "a", content: `${loads++}` }] }) },
    /same while/,
  ],
  ["compactor", "that keeps everything", { compact: () => ({ summary: "All.", keepFrom: 0 }) }, /one long turn/],
  [
    "compactor",
    "whose summary only grows",
    {
      compact: ({ groups, previous }) => ({
        summary: `${previous?.summary}${JSON.stringify(groups).slice(0, 6000)}`,
        keepFrom: groups.length,
      }),
    },
    /window of 8000/,
  ],
  [
    "capabilityIndex",
    "that ignores the query",
    {
      build: (entries) => ({ search: (_query, limit) => entries.slice(0, limit).map(({ id }) => ({ id, score: 1 })) }),
    },
    /puts first/,
  ],
  [
    "permissionPolicy",
    "that judges only the first resource",
    { evaluate: ({ resources }) => ({ effect: resources[0] === ".env" ? "deny" : "allow" }) },
    /strictest/,
  ],
  [
    "sandbox",
    "that leaks the host's environment",
    { wrap: (launch, { env }) => ({ ...launch, env: { ...env, ...launch.env } }) },
    /host's keys/,
  ],
  [
    "permissionLedger",
    "that never forgets",
    spoiled(ledger.slots.permissionLedger, () => ({ withdraw() {} })),
    /withdrawn/,
  ],
  [
    "interactions",
    "that hides a bad reply",
    spoiled(questions.slots.interactions, (sound) => ({ reply: (...args) => sound.reply(...args).catch(() => {}) })),
    /refuses answers/,
  ],
  [
    "sessionStore",
    "that ignores after",
    spoiled(kit.createMemoryStore, (sound) => ({ read: (id) => sound.read(id, 0) })),
    /from any seq/,
  ],
])("the suite fails a %s %s", async (slot, _flaw, filler, failing) => {
  const cases = []
  suites[`${slot}Suite`]((name, run) => cases.push({ name, run }), { name: "broken", slots: { [slot]: filler } })
  await expect(cases.find(({ name }) => failing.test(name)).run()).rejects.toMatchObject({ name: "AssertionError" })
})
