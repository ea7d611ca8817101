// Builds dist/lib, which the package's subpaths point to, and the notices of what the bundles hold.
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { emitLibrary } from "./build/emit.ts"
import { thirdPartyNotices } from "./build/notices.ts"

const root = join(import.meta.dirname, "..")
emitLibrary(root, join(root, "dist/lib"))
writeFileSync(join(root, "dist/THIRD-PARTY-NOTICES.txt"), thirdPartyNotices(root))
