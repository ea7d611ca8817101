import type { ImagePart } from "@tenon/sdk/client"
import { For, type JSX } from "solid-js"

export const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"] as const

export const imageType = (given: string): (typeof IMAGE_TYPES)[number] | undefined =>
  IMAGE_TYPES.find((type) => type === given)

/** Only bitmaps whose bytes are in the log, so nothing is fetched. */
export function Images(props: { images: readonly ImagePart[] }): JSX.Element {
  return (
    <For each={props.images}>
      {({ mediaType, data }) =>
        imageType(mediaType) ? (
          <img class="picture" alt="Attachment" src={`data:${mediaType};base64,${data}`} />
        ) : (
          <span class="muted">[{mediaType}]</span>
        )
      }
    </For>
  )
}
