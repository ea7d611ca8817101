import { type Content, type ToolResult, z } from "@tenon/sdk"

/** In base64. Providers refuse a request with a larger image. */
const LARGEST_IMAGE = 5_000_000
/** How each format that providers take starts, in base64. A wrong label would get every later request refused. */
const IMAGE_STARTS = { "image/png": "iVBORw0KGgo", "image/jpeg": "/9j/", "image/gif": "R0lGOD", "image/webp": "UklGR" }

const maybeText = z.string().optional().catch(undefined)
const fields = { text: maybeText, uri: maybeText, name: maybeText, mimeType: maybeText }
const Block = z.object({
  ...fields,
  type: z.string(),
  data: maybeText,
  resource: z.object({ ...fields, blob: maybeText }).optional(),
})

export const CallResult = z.object({
  content: z.array(Block).nullish(),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().nullish(),
})

function partOf(block: z.infer<typeof Block>): Content[number] {
  const { text, uri, name, mimeType } = block.resource ?? block
  if (text !== undefined) return { type: "text", text: uri ? `${uri}\n${text}` : text }
  const data = (block.data ?? block.resource?.blob)?.replace(/^data:[^,]*,|\s+/g, "")
  const about = [block.type, name, uri, mimeType].filter(Boolean).join(" ")
  if (data === undefined) return { type: "text", text: `[${about}]` }
  const bytes = Buffer.from(data, "base64")
  const [mediaType] = Object.entries(IMAGE_STARTS).find(([, start]) => data.startsWith(start)) ?? []
  // Sound and video files start as WebP does.
  const isImage = mediaType !== "image/webp" || bytes.toString("latin1", 8, 12) === "WEBP"
  if (mediaType && isImage && data.length <= LARGEST_IMAGE)
    return { type: "image", mediaType, data: bytes.toString("base64") }
  return { type: "text", text: `[${about}: ${bytes.length} bytes that cannot be shown]` }
}

export function toToolResult({ content, structuredContent, isError }: z.infer<typeof CallResult>): ToolResult {
  const parts: Content[number][] = []
  for (const part of (content ?? []).map(partOf)) {
    // The output limit is shared out among text parts, so neighbours are joined.
    const last = parts.at(-1)
    if (part.type === "text" && last?.type === "text")
      parts.splice(-1, 1, { ...last, text: `${last.text}\n${part.text}` })
    else parts.push(part)
  }
  if (structuredContent !== undefined && !parts.some(({ type }) => type === "text")) {
    parts.push({ type: "text", text: JSON.stringify(structuredContent) })
  }
  return { content: parts, isError: isError === true }
}
