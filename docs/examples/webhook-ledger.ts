// Posts each permission request to a webhook, which may answer {"reply": "once"}. Clients can still answer first.
// In your own config.json: "plugins": [{ "use": "./webhook-ledger.ts", "options": { "url": "http://localhost:9000" } }]
import ledger from "tenon-agent/plugins/permission-ledger"
import { definePlugin, messageOf, type PermissionRequest, z } from "tenon-agent/sdk"

const Answer = z.object({ reply: z.enum(["once", "always", "reject"]).optional(), message: z.string().optional() })

export default definePlugin({
  name: "webhook-ledger",
  options: z.object({ url: z.url() }),
  slots: {
    async permissionLedger(context) {
      const builtIn = ledger.slots?.permissionLedger
      if (typeof builtIn !== "function") throw new Error("The built-in ledger is missing.")
      const inner = await builtIn(context)
      const closing = new AbortController()
      context.onClose(() => closing.abort())

      async function forward(request: PermissionRequest): Promise<void> {
        const headers = { "content-type": "application/json" }
        const response = await fetch(context.options.url, {
          method: "POST",
          headers,
          body: JSON.stringify(request),
          signal: closing.signal,
        })
        const { reply, message } = Answer.parse(await response.json())
        if (reply && (await inner.get(request.id))) await inner.reply(request.id, { reply, message })
      }

      return {
        ...inner,
        async register(request, waiter) {
          await inner.register(request, waiter)
          // Not awaited: a person may take minutes, and if the webhook is down the request just goes on waiting.
          forward(request).catch((error) =>
            context.report({ level: "warning", message: `The webhook failed: ${messageOf(error)}` }),
          )
        },
      }
    },
  },
})
