// What a bundle needs in order to hold the terminal interface.
import type { BunPlugin } from "bun"

/** OpenTUI finds its native library from its own folder and awaits at the top level, so it cannot be bundled. */
export const tuiExternals = ["@opentui/core"]

/** OpenTUI's Solid binding imports the test renderer, which the command never uses. */
const withoutTestRenderer: BunPlugin = {
  name: "without-test-renderer",
  setup(build) {
    build.onResolve({ filter: /^@opentui\/core\/testing$/ }, ({ path }) => ({ path, namespace: "absent" }))
    build.onLoad({ filter: /./, namespace: "absent" }, () => ({ contents: "export let createTestRenderer" }))
  },
}

/** Without Solid's JSX transform and client build, the screen is drawn once and never again. */
export async function tuiPlugins(): Promise<BunPlugin[]> {
  // Babel is slow to load, and a build that is up to date does not need it.
  const { createSolidTransformPlugin } = await import("@opentui/solid/bun-plugin")
  return [createSolidTransformPlugin(), withoutTestRenderer]
}
