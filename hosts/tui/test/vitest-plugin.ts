// Gives the terminal interface's tests what its bundle has: Solid's JSX transform and client build.
import { dirname, join } from "node:path"

const resolve = (name) => Bun.resolveSync(name, import.meta.dirname)
const OURS = /\/hosts\/tui\/|\/@opentui\/solid\//

export const tuiPlugin = {
  name: "tenon-tui",
  enforce: "pre",
  config: () => ({ test: { server: { deps: { inline: [/@opentui\/solid/] } } } }),
  resolveId(name, importer = "") {
    if (!OURS.test(importer)) return undefined
    if (name === "solid-js") return resolve("solid-js/dist/solid.js")
    return name.startsWith("@opentui/") ? resolve(name) : undefined
  },
  async transform(code, filename) {
    if (!OURS.test(filename) || !filename.endsWith(".tsx")) return undefined
    const transformer = join(dirname(resolve("@opentui/solid/bun-plugin")), "solid-transform.js")
    return (await import(transformer)).transformSolidSource(code, { filename })
  },
}
