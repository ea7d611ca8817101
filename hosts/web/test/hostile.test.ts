import { createServer } from "node:http"
import { call } from "@tenon/testkit/support"
import { expect, onTestFinished } from "vitest"
import { start, test } from "./support.ts"

test("hostile model and tool text runs no script and fetches nothing, even without the server's policy", async () => {
  const fetched = []
  const witness = createServer((request, response) => response.end(void fetched.push(request.url)))
  await new Promise((resolve) => witness.listen(0, "127.0.0.1", resolve))
  onTestFinished(() => void witness.close().closeAllConnections())
  const bait = `http://127.0.0.1:${witness.address().port}`
  const html = `<img src="${bait}/a" onerror="window.ran=1"><script>window.ran=1</script><iframe src="${bait}/b"></iframe>`
  const hostile = [
    html,
    `Inline ${html} <svg onload="window.ran=1"><style>@import "${bait}/c"</style>`,
    `![picture](${bait}/d) ![ref][r] &lt;img src=${bait}/e&gt;`,
    `[r]: ${bait}/f`,
    "[one](javascript:window.ran=1) [two](JaVaScRiPt&#58;window.ran=1) <javascript:window.ran=1>",
    "[three](data:text/html,x) [four](//127.0.0.1/x) [five](#token=x) [six](file:///x) [mail](mailto:a@example.com)",
    `\`\`\`html\n${html}\n\`\`\``,
    `\`\`\`"><img src=${bait}/g>\nx\n\`\`\``,
    `| ${html} |\n|-|\n| x |`,
  ].join("\n\n")
  const options = [{ label: "a <b>", description: html, preview: html }, { label: "b" }]
  const script = [
    {
      text: hostile,
      reasoning: hostile,
      calls: [
        { name: "read", input: { path: "page.html" } },
        { name: "nothing", input: { [html]: html } },
      ],
    },
    // Either would keep an unbounded lexer busy for minutes.
    {
      reasoning: `${"> ".repeat(20_000)}deep`,
      text: "_a*".repeat(30_000),
      ...call("write", { path: "copy.html", content: hostile }),
    },
    call("ask_user", { questions: [{ header: "<b>", question: html, options }] }),
  ]
  const { open, say, page, button, see } = await start(script, {
    files: { "page.html": hostile },
    browser: { bypassCSP: true },
  })
  await open()
  await say(html)
  await button("Allow once").click()
  await button("Decline").waitFor()
  await page.locator('.fold-head[aria-expanded="false"]').evaluateAll((folds) => folds.map((fold) => fold.click()))
  await see(html)

  expect(await page.locator("body :is(img, script, iframe, style, [onload], [onerror])").count()).toBe(0)
  const links = await page
    .locator(".markdown a")
    .evaluateAll((all) => all.map(({ protocol, rel }) => `${protocol} ${rel}`))
  expect(new Set(links)).toEqual(new Set(["http: noopener noreferrer", "mailto: noopener noreferrer"]))
  expect(await page.evaluate(() => window.ran)).toBeUndefined()
  // This one proves that the witness would have heard the others.
  await page.evaluate(
    (src) => new Promise((onerror) => Object.assign(new Image(), { onerror, src })),
    `${bait}/control`,
  )
  expect(fetched).toEqual(["/control"])
})
