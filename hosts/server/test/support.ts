import { request as httpRequest } from "node:http"
import { definePlugin, defineTool, z } from "@tenon/sdk"
import { createClient, followSession } from "@tenon/sdk/client"
import { serve } from "@tenon/server"
import { scriptedModel } from "@tenon/testkit"
import { askAll, workspace } from "@tenon/testkit/support"
import { onTestFinished } from "vitest"

export const QUESTIONS = [{ header: "Colour", question: "Which?", options: [{ label: "red" }, { label: "blue" }] }]

/** `act` needs permission and counts its runs; `talk` streams output and needs none. */
export function tools(runs = []) {
  const act = defineTool({
    name: "act",
    description: "Acts.",
    parameters: z.object({}),
    run: () => `run ${runs.push(1)}`,
  })
  const talk = defineTool({
    name: "talk",
    description: "Streams.",
    parameters: z.object({ times: z.number().default(2), size: z.number().default(3) }),
    effects: () => [],
    async run({ times, size }, { progress }) {
      for (let i = 0; i < times; i++) {
        progress("x".repeat(size))
        await new Promise((resolve) => setImmediate(resolve))
      }
      return { content: "said", details: { diff: "+said" } }
    },
  })
  return definePlugin({ name: "test-tools", tools: [act, talk] })
}

export const BASE = ["store-jsonl", "permission-ledger", "questions", "subagents", askAll]

/** A real server on a free port, with a scripted model. Pass `place` to share a home with another. */
export async function start(script = [], { place = workspace(), plugins = [], ...options } = {}) {
  const runs = []
  const model = scriptedModel(script)
  const server = await serve({ stack: [...BASE, tools(runs), model, ...plugins], port: 0, env: place.env, ...options })
  onTestFinished(() => server.close())
  const client = createClient({ url: server.url, token: server.token })
  const session = async (more = {}) => (await client.session.create({ directory: place.directory, ...more })).id
  const raw = (method, path, more = {}) =>
    send(server.url, method, path, { ...more, headers: { authorization: `Bearer ${server.token}`, ...more.headers } })
  return { ...place, place, server, client, model, runs, session, raw }
}

/** Unlike fetch, it sends the path and headers as they are given. A header that is undefined is left out. */
export const send = (url, method, path, { headers = {}, body = undefined } = {}) =>
  new Promise((resolve, reject) => {
    const given = Object.fromEntries(Object.entries(headers).filter(([, value]) => value !== undefined))
    const { hostname, port } = new URL(url)
    const request = httpRequest({ hostname, port, method, path, headers: given, agent: false }, async (response) => {
      let text = ""
      for await (const chunk of response) text += chunk
      const json = response.headers["content-type"]?.includes("json") ? JSON.parse(text) : undefined
      resolve({ status: response.statusCode, headers: response.headers, text, json })
    })
    request.on("error", reject).end(typeof body === "object" ? JSON.stringify(body) : body)
  })

/** The events of a stream up to and with the first of this type. */
export async function until(stream, type, test = (_event) => true) {
  const events = []
  for await (const event of stream) {
    events.push(event)
    if (event.type === type && test(event)) break
  }
  return events
}

export const eventOf = async (client, id, type, after = 0) =>
  (await until(client.session.events(id, { after }), type)).at(-1)

/** Follows a session. `when` resolves with the first state, from now on, that passes the test. */
export function watch(client, id) {
  const checks = new Set()
  const following = followSession(client, id, () => {
    for (const check of checks) check()
  })
  onTestFinished(following.stop)
  const when = (test) =>
    new Promise((resolve) => {
      const check = () => test(following.current) && resolve(following.current)
      checks.add(check)
      check()
    })
  return { following, when }
}

export const seqsOf = (events) => events.flatMap((event) => ("seq" in event ? [event.seq] : []))
export const range = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index)
