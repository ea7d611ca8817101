// Takes the instructions from the project's rules/ folder instead of AGENTS.md. Check with: tenon context
import { existsSync, readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { decodeText, definePlugin } from "tenon-agent/sdk"

export default definePlugin({
  name: "rules-folder",
  slots: {
    contextLoader: {
      load({ project }) {
        const folder = join(project, "rules")
        const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : []
        const files = []
        const rejected = []
        for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
          const path = join(folder, entry.name)
          // A link could lead to any file of the user's.
          const content = entry.isFile() ? decodeText(readFileSync(path)) : undefined
          if (content === undefined) rejected.push({ path, reason: "it is not a regular text file" })
          else files.push({ path, content })
        }
        return { files, rejected }
      },
    },
  },
})
