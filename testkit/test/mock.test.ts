import { expect, test } from "vitest"
import { mockServer } from "./providers/support.ts"

const user = (...content) => ({ role: "user", content })
const text = (words, more = {}) => ({ type: "text", text: words, ...more })
const hello = user(text("Hello"))
const use = (id) => ({ role: "assistant", content: [{ type: "tool_use", id, name: "t", input: {} }] })
const result = (id, content = "ok") => ({ type: "tool_result", tool_use_id: id, content })
const tool = (more = {}) => ({ name: "t", input_schema: { type: "object" }, ...more })
const marked = text("x", { cache_control: { type: "ephemeral" } })
const hi = { role: "user", content: "Hello" }
const called = (id) => ({ type: "function_call", call_id: id, name: "t", arguments: "{}" })

async function post(mock, path, body) {
  const headers = { "anthropic-version": "2026-10-21" }
  const response = await fetch(`${mock.url}/v1/${path}`, {
    method: "POST",
    headers,
    body: JSON.stringify({ model: "m", stream: true, max_tokens: 2000, ...body }),
  })
  return { status: response.status, text: await response.text() }
}

test.each([
  ["messages", { messages: [hello, use("a"), hello] }, "tool_result"],
  ["messages", { messages: [hello, use("a"), user(result("b"))] }, "No call"],
  ["messages", { messages: [hello, use("a"), user(text("x"), result("a"))] }, "come first"],
  ["messages", { messages: [hello, use("a|b"), user(result("a|b"))] }, "id"],
  ["messages", { messages: [user(text(" "))] }, "non-whitespace"],
  ["messages", { messages: [user(text("\ud83d"))] }, "surrogate"],
  ["messages", { messages: [hello, { role: "assistant", content: "Hi" }] }, "end with a user"],
  ["messages", { messages: [user(marked, marked, marked, marked, marked)] }, "maximum of 4"],
  ["messages", { messages: [hello], tools: [tool({ name: "a.b" })] }, "name"],
  ["messages", { messages: [hello], tools: [tool({ input_schema: { type: "object", anyOf: [] } })] }, "top level"],
  ["messages", { messages: [hello], tools: [tool({ defer_loading: true })] }, "At least one"],
  ["messages", { messages: [hello], thinking: { type: "enabled", budget_tokens: 2000 } }, "budget_tokens"],
  [
    "messages",
    { messages: [hello, use("a"), user(result("a", [{ type: "tool_reference", tool_name: "t" }, text("x")]))] },
    "mixed",
  ],
  ["responses", { input: [hi, called("a")] }, "No result"],
  ["responses", { input: [hi, called("a".repeat(65))] }, "too long"],
  ["responses", { input: [hi, { type: "reasoning", id: "rs_1", summary: [] }, called("a")] }, "not found"],
  [
    "responses",
    { input: [hi, { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "x" }] },
    "invalid_encrypted_content",
  ],
  ["responses", { input: [hi], tools: [{ type: "function", name: "t", parameters: { type: "object" } }] }, "strict"],
  ["chat/completions", { messages: [hi, { role: "tool", tool_call_id: "a", content: "x" }] }, "No call"],
  ["chat/completions", { messages: [hi, { role: "assistant", content: "" }, hi] }, "content or tool_calls"],
])("refusal %#: %s", async (path, body, words) => {
  const mock = await mockServer(["Never sent."])
  expect(await post(mock, path, body)).toEqual({ status: 400, text: expect.stringContaining(words) })
  expect(mock.requests[0].refused).toBeDefined()
})

test("signed thinking is bound to what came before it, cache marks aside", async () => {
  const mock = await mockServer(() => ({ reasoning: "Hm.", text: "Hi." }))
  const [, signature] = /"signature":"([^"]+)"/.exec((await post(mock, "messages", { messages: [user(marked)] })).text)
  const answer = { role: "assistant", content: [{ type: "thinking", thinking: "Hm.", signature }, text("Hi.")] }
  const messages = [user(text("x")), answer, hello]
  expect((await post(mock, "messages", { messages })).status).toBe(200)
  expect((await post(mock, "messages", { messages, system: "New" })).text).toContain(
    "bound to a different conversation",
  )
})
