import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import bm25 from "@tenon/plugin-search-bm25"
import { capabilityIndexSuite } from "@tenon/testkit"
import * as fc from "fast-check"
import { afterAll, expect, test } from "vitest"

// One home for all, so that the language model loads once.
const home = mkdtempSync(join(tmpdir(), "tenon-test-"))
afterAll(() => rmSync(home, { recursive: true, force: true }))

const entry = (name, description = "") => ({ id: `skill:${name}`, name, description })
async function find(entries, query, limit = 5, context = { home, report() {} }) {
  const searcher = await bm25.slots.capabilityIndex.build(entries, context)
  return (await searcher.search(query, limit)).map(({ id }) => id.slice("skill:".length))
}

const catalog = [
  entry("parseHTTPHeader", "Splits a request line."),
  entry("get_file", "Gives one."),
  entry("move_file", "Renames one."),
  entry("invoices", "Keeps the books."),
  entry("ledger", "Keeps invoices."),
  entry("weatherforecast", "Tells tomorrow."),
  entry("setup", "Edits the configuration."),
  entry("zh", "将文档翻译成英文"),
  entry("ru", "Перевод документов и файлов"),
  entry("fr", "Rédige un résumé"),
  entry("native", "Compiles C++ code."),
  entry("grade", "Gives a C."),
  entry("constructor", "__proto__ toString"),
]

test.each([
  ["parsing http headers", "parseHTTPHeader"],
  ["move a file", "move_file"],
  ["get the files", "get_file"],
  ["an invoice", "invoices"],
  ["forecasts", "weatherforecast"],
  ["config", "setup"],
  ["翻译", "zh"],
  ["ФАЙЛЫ", "ru"],
  ["resume", "fr"],
  ["re\u0301dige", "fr"],
  ["c++", "native"],
  ["a constructor", "constructor"],
  ["keeps invoices, as skill:setup does", "setup"],
])("%s finds %s first", async (query, first) => {
  expect((await find(catalog, query))[0]).toBe(first)
})

test("it works with 0, 1 and 2 entries, and finds nothing for nothing", async () => {
  const two = [entry("a", "Bakes bread."), entry("b", "Bakes cake.")]
  expect(await find([], "baking")).toEqual([])
  expect(await find(two.slice(0, 1), "baking")).toEqual(["a"])
  expect(await find(two, "baking cakes")).toEqual(["b", "a"])
  expect(await find([entry("", "")], "x")).toEqual([])
  for (const query of ["", "?!", "unheard", "x".repeat(1e6)]) expect(await find(two, query)).toEqual([])
})

test("order does not depend on the entries' order, and a lower limit only cuts it", async () => {
  const entries = Array.from({ length: 30 }, (_, n) => entry(`n${n}`, ["red fox", "red hen", "old red red fox"][n % 3]))
  const all = await find(entries, "red fox", 100)
  expect(all).toHaveLength(30)
  const shuffled = fc.shuffledSubarray(entries, { minLength: 30 })
  const property = fc.asyncProperty(shuffled, fc.integer({ min: 1, max: 30 }), async (given, limit) => {
    expect(await find(given, "red fox", limit)).toEqual(all.slice(0, limit))
  })
  await fc.assert(property, { seed: 5, numRuns: 30 })
})

test("the cache is used, follows the content, and is rebuilt when damaged", async () => {
  const folder = join(home, "cache/search-bm25")
  const before = readdirSync(folder)
  const entries = [entry("cached", "Stores pears.")]
  await find(entries, "pear")
  const file = join(
    folder,
    readdirSync(folder).find((name) => !before.includes(name)),
  )
  const [sound, { ino }] = [readFileSync(file, "utf8"), statSync(file)]
  await find(entries, "pear")
  expect(statSync(file).ino).toBe(ino)
  expect(await find([entry("cached", "Stores plums.")], "pear")).toEqual([])
  for (const damaged of ["", sound.slice(0, -9), sound.replace("pear", "plum"), sound.replace("v1", "v0")]) {
    writeFileSync(file, damaged)
    expect(await find(entries, "pear")).toEqual(["cached"])
    expect(readFileSync(file, "utf8")).toBe(sound)
  }
})

test("a cache that cannot be written is reported, and search goes on", async () => {
  const reports = []
  writeFileSync(join(home, "file"), "")
  expect(await find(catalog, "books", 5, { home: join(home, "file"), report: (one) => reports.push(one) })).toEqual([
    "invoices",
  ])
  expect(reports[0].message).toContain("cannot be written")
})

capabilityIndexSuite(test, bm25)
