// What is typed but not sent, by session. Its text outlives the tab.
import type { ImagePart } from "@tenon/sdk/client"
import { createStore } from "solid-js/store"
import { load, save } from "./storage.ts"

export interface Drafts {
  text(session: string): string
  images(session: string): readonly ImagePart[]
  setText(session: string, text: string): void
  setImages(session: string, images: readonly ImagePart[]): void
  /** Puts input back in front of whatever has been typed since. */
  restore(session: string, text: string, images?: readonly ImagePart[]): void
  /** A prompt whose answer was lost may have been stored. Until it is confirmed it keeps its key, and so runs once. */
  keyFor(session: string, text: string): string
  confirm(session: string): void
}

export function createDrafts(): Drafts {
  const [texts, setTexts] = createStore<Record<string, string>>({})
  const [pictures, setPictures] = createStore<Record<string, readonly ImagePart[]>>({})
  const unconfirmed = new Map<string, { text: string; key: string }>()
  const drafts: Drafts = {
    text: (session) => texts[session] ?? load("localStorage", `draft.${session}`),
    images: (session) => pictures[session] ?? [],
    setText(session, text) {
      save("localStorage", `draft.${session}`, text)
      setTexts(session, text)
    },
    setImages: (session, images) => setPictures(session, images),
    keyFor(session, text) {
      const sent = unconfirmed.get(session)
      const key = sent?.text === text ? sent.key : crypto.getRandomValues(new Uint32Array(4)).join("-")
      unconfirmed.set(session, { text, key })
      return key
    },
    confirm: (session) => void unconfirmed.delete(session),
    restore(session, text, images = []) {
      drafts.setText(session, [text, drafts.text(session)].filter(Boolean).join("\n"))
      drafts.setImages(session, [...images, ...drafts.images(session)])
    },
  }
  return drafts
}
