import type { ImagePart } from "@tenon/sdk/client"
import { imageType } from "../parts/images.tsx"

const LARGEST_MB = 5

export async function readImage(file: File): Promise<ImagePart> {
  if (!imageType(file.type)) throw new Error(`${file.name} cannot be attached. Use PNG, JPEG, GIF or WebP.`)
  if (file.size > LARGEST_MB * 1e6) throw new Error(`${file.name} is over ${LARGEST_MB} MB. Scale it down.`)
  const reader = new FileReader()
  await new Promise((resolve, reject) => {
    reader.onload = resolve
    reader.onerror = () => reject(reader.error)
    reader.readAsDataURL(file)
  })
  return { type: "image", mediaType: file.type, data: String(reader.result).split(",")[1] ?? "" }
}
