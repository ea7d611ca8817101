import { fstatSync } from "node:fs"
import { decodeText, TenonError } from "@tenon/sdk"
import { printError } from "./output.ts"

const PATIENCE_MS = 1000
const MOST_MEBIBYTES = 16

function isPiped(): boolean {
  try {
    const stats = fstatSync(0)
    return stats.isFIFO() || stats.isSocket() || stats.isFile()
  } catch {
    return false
  }
}

/**
 * `always` reads to the end, even from a terminal, and `piped` does so from a pipe or a file.
 * `briefly` gives up on a pipe that stays silent, as many programs leave one open that they never write to.
 */
export async function readStdin(wait: "always" | "piped" | "briefly"): Promise<string> {
  if (wait !== "always" && !isPiped()) return ""
  const reader = Bun.stdin.stream().getReader()
  const silence = Promise.withResolvers<undefined>()
  const timer = wait === "briefly" ? setTimeout(() => silence.resolve(undefined), PATIENCE_MS) : undefined
  let next = await Promise.race([reader.read(), silence.promise]).finally(() => clearTimeout(timer))
  if (!next) {
    void reader.cancel().catch(() => {})
    printError("note: Nothing came on stdin for a second, so the run starts without it. The argument - waits for it.")
    return ""
  }
  const chunks: Uint8Array[] = []
  for (let size = 0; !next.done; next = await reader.read()) {
    size += next.value.length
    if (size > MOST_MEBIBYTES * 2 ** 20) {
      throw new TenonError("invalid", `Stdin is over ${MOST_MEBIBYTES} MiB. Save it as a file, and name that instead.`)
    }
    chunks.push(next.value)
  }
  const text = decodeText(Buffer.concat(chunks))
  if (text === undefined)
    throw new TenonError("invalid", "Stdin is not text. Save it as a file, and name that instead.")
  return text.trimEnd()
}
