import trigram from "@tenon/plugin-search-trigram"
import { capabilityIndexSuite } from "@tenon/testkit"
import { expect, test } from "vitest"

const entries = [
  ["deploy", "Ships the service to Kubernetes."],
  ["notes", "Says how to deploy."],
  ["spreadSheet", "Edits tables."],
  ["zh", "将文档翻译成英文"],
  ["ru", "Перевод документов"],
  ["fr", "Un résumé"],
  ["twin-b", "Same words."],
  ["twin-a", "Same words."],
].map(([name, description]) => ({ id: name, name, description }))

const find = (query, given = entries) =>
  trigram.slots.capabilityIndex
    .build(given)
    .search(query, 2)
    .map(({ id }) => id)

test.each([
  ["dpeloy", "deploy"],
  ["kubernets", "deploy"],
  ["sheets", "spreadSheet"],
  ["翻译", "zh"],
  ["документы", "ru"],
  ["resume", "fr"],
  ["notes", "notes"],
])("%s finds %s first", (query, first) => {
  expect(find(query)[0]).toBe(first)
})

test("ties go by id, and nothing alike gives nothing", () => {
  expect(find("same words")).toEqual(["twin-a", "twin-b"])
  expect(find("xqzv")).toEqual([])
  expect(find("deploy", [])).toEqual([])
})

capabilityIndexSuite(test, trigram)
