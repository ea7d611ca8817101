// Images that a prompt names by their path, as a terminal writes it when a file is dropped on it.
import { readFileSync, statSync } from "node:fs"
import { type Environment, type ImagePart, resolvePath, TenonError } from "@tenon/sdk"

const MOST_BYTES = 5 * 1024 * 1024
const WORD = /"([^"\n]{1,1024})"|(?<!\w)'([^'\n]{1,1024})'|((?:\\ |[^\s"'`])+)/g
const SIGNATURES = [
  ["image/png", /^\x89PNG/],
  ["image/jpeg", /^\xff\xd8\xff/],
  ["image/gif", /^GIF8/],
  ["image/webp", /^RIFF.{4}WEBP/s],
] as const

type Image = ImagePart & { readonly mediaType: (typeof SIGNATURES)[number][0] }

function sizeOf(path: string): number | undefined {
  try {
    const stats = statSync(path)
    return stats.isFile() ? stats.size : undefined
  } catch {
    return undefined
  }
}

function readImage(path: string, size: number): Image[] {
  if (size > MOST_BYTES) throw new TenonError("invalid", `${path} is over 5 MB. Scale it down, or leave its path out.`)
  const bytes = readFileSync(path)
  const start = bytes.toString("latin1", 0, 12)
  const mediaType = SIGNATURES.find(([, signature]) => signature.test(start))?.[0]
  // A file that only has an image's name may be just what the prompt asks about.
  return mediaType ? [{ type: "image", mediaType, data: bytes.toString("base64") }] : []
}

export function imagesIn(text: string, place: { directory: string; env: Environment }): Image[] {
  const paths = [...text.matchAll(WORD)]
    .map(([, double, single, bare = ""]) => double ?? single ?? bare.replace(/\\(.)/g, "$1"))
    .filter((word) => word.length <= 1024)
    .map((word) => word.replace(/^[@(]|^file:\/\//, "").replace(/[.,;:!?)]{1,3}$/, ""))
    .filter((word) => /\.(png|jpe?g|gif|webp)$/i.test(word))
    .map((word) => resolvePath(word, place))
  return [...new Set(paths)].flatMap((path) => {
    const size = sizeOf(path)
    return size === undefined ? [] : readImage(path, size)
  })
}
