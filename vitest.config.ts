import { defineConfig } from "vitest/config"
import { tuiPlugin } from "./hosts/tui/test/vitest-plugin.ts"

export default defineConfig({
  // The examples import the published names.
  resolve: {
    alias: [
      { find: /^tenon-agent\/plugins\//, replacement: "@tenon/plugin-" },
      { find: /^tenon-agent\/client/, replacement: "@tenon/sdk/client" },
      { find: /^tenon-agent\//, replacement: "@tenon/" },
    ],
  },
  plugins: [tuiPlugin],
  test: { include: ["**/test/**/*.test.ts"], testTimeout: 60_000, hookTimeout: 60_000 },
})
