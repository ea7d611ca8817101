// Sends the draft. Whatever fails goes back into the prompt box.
import { commandIn, finishCommand, type ImagePart, type QueuedInput, type SessionView } from "@tenon/sdk/client"
import type { Accessor } from "solid-js"
import type { Page } from "../page.ts"
import { imageType } from "../parts/images.tsx"
import type { Choose } from "../parts/picker.tsx"

export type Delivery = QueuedInput["delivery"]

export function createSubmit(
  page: Page,
  view: Accessor<SessionView>,
  choose: Choose,
): (delivery: Delivery) => Promise<void> {
  const { client, drafts, router } = page
  const { id, directory } = view()
  /** Prompts are sent one after another, so that they keep their order. */
  let sending: Promise<unknown> = Promise.resolve()

  async function prompt(text: string, attached: readonly ImagePart[], delivery: Delivery): Promise<void> {
    const images = attached.flatMap(({ mediaType: given, data }) => {
      const mediaType = imageType(given)
      return mediaType ? [{ mediaType, data }] : []
    })
    await client().session.prompt(id, {
      text,
      delivery,
      idempotencyKey: drafts.keyFor(id, text),
      ...(images.length > 0 && { images }),
    })
    drafts.confirm(id)
  }

  async function run({ name, args: typed }: { name: string; args: string }): Promise<void> {
    const { seq } = view()
    const choices = typed === "" ? await client().session.choices(id, name) : []
    const args = choices.length === 0 ? typed : await choose(`/${name}`, choices)
    if (args === undefined) return
    const result = await finishCommand(client(), { id, seq }, { name, args })
    page.directories.refresh(directory)
    if (result?.draft) drafts.restore(result.open ?? id, result.draft)
    if (router.session() !== id) return
    if (result?.quit) router.open("start")
    if (result?.open === undefined) return
    router.open({ session: result.open })
    if (result.text) page.setToast({ text: result.text, level: "info" })
  }

  return async (delivery) => {
    const text = drafts.text(id)
    const command = commandIn(text)
    const images = command ? [] : [...drafts.images(id)]
    if (text.trim() === "" && images.length === 0) return
    page.setToast(undefined)
    drafts.setText(id, "")
    if (!command) drafts.setImages(id, [])
    const work = command ? run(command) : sending.then(() => prompt(text, images, delivery))
    const settled = work.catch((error) => {
      drafts.restore(id, text, images)
      page.fail(error)
    })
    if (!command) sending = settled
    await settled
  }
}
