// Every key and paste goes through here, to the first layer that wants it.
import type { CliRenderer, KeyEvent } from "@opentui/core"
import { cleanText } from "../text.ts"

/** A handler returns true for what it has dealt with. */
export interface Layer {
  key?(name: string, event: KeyEvent): boolean
  paste?(text: string): boolean
}

const RANKS = ["watcher", "dialog", "editor", "screen"] as const
export type Rank = (typeof RANKS)[number]

/** No hand presses two keys this close together. */
const BURST_MS = 8
/** How long the rest of a paste that has no markers may take to come. */
const PASTE_GAP_MS = 60

/** Such as `a`, `enter`, `ctrl+c` or `shift+tab`. */
function nameOf({ name, ctrl, meta, shift }: KeyEvent): string {
  const key = name === "return" || name === "kpenter" ? "enter" : name
  return name === "linefeed" && !meta
    ? "ctrl+j"
    : `${ctrl ? "ctrl+" : ""}${meta && name !== "escape" ? "alt+" : ""}${shift ? "shift+" : ""}${key}`
}

/** The character that a key types, if any. */
export function typedBy(event: KeyEvent): string | undefined {
  if (event.ctrl || event.meta || event.super) return undefined
  if (event.name === "space") return " "
  return /^\P{Cc}+$/u.test(event.sequence) ? event.sequence : undefined
}

const WHITESPACE: Readonly<Record<string, string>> = { enter: "\r", "ctrl+j": "\n", tab: "\t" }

export class Input {
  /** While false, dialogs are passed over. */
  dialogsListen = true
  readonly #layers: { rank: Rank; layer: Layer }[] = []
  /** What came before there was a screen to take it. */
  #early: (() => void)[] | undefined = []
  /** An Enter, and any text hard on its heels. With such text it was part of a paste. */
  #held: { enter: KeyEvent; text: string; timer: Timer } | undefined
  /** What was typed before the terminal was in raw mode comes first, and has a line feed for Enter. */
  #typedAhead = true
  #lastKeyAt = Number.NEGATIVE_INFINITY

  constructor(renderer: CliRenderer) {
    renderer.keyInput.on("keypress", (event) => {
      event.preventDefault()
      this.#onKey(event)
    })
    renderer.keyInput.on("paste", (event) => {
      event.preventDefault()
      this.#release()
      this.#paste(new TextDecoder().decode(event.bytes))
    })
    renderer.on("destroy", () => clearTimeout(this.#held?.timer))
  }

  /** Within a rank, the newest layer is asked first. */
  add(rank: Rank, layer: Layer): () => void {
    const entry = { rank, layer }
    this.#layers.unshift(entry)
    this.#layers.sort((a, b) => RANKS.indexOf(a.rank) - RANKS.indexOf(b.rank))
    return () => void this.#layers.splice(this.#layers.indexOf(entry), 1)
  }

  /** The screen is there: it gets all that was typed so far. */
  start(): void {
    const early = this.#early ?? []
    this.#early = undefined
    for (const deliver of early) deliver()
  }

  #onKey(event: KeyEvent): void {
    const name = this.#typedAhead && nameOf(event) === "ctrl+j" ? "enter" : nameOf(event)
    if (this.#typedAhead) {
      queueMicrotask(() => {
        this.#typedAhead = false
      })
    }
    const now = performance.now()
    const inBurst = now - this.#lastKeyAt < BURST_MS
    this.#lastKeyAt = now
    const text = WHITESPACE[nameOf(event)] ?? typedBy(event)
    if (this.#held && text !== undefined) {
      this.#hold(this.#held.enter, this.#held.text + text, PASTE_GAP_MS)
      return
    }
    this.#release()
    if (name === "enter") this.#hold(event, "\r", inBurst ? PASTE_GAP_MS : BURST_MS)
    else this.#offer((layer) => layer.key?.(name, event))
  }

  #hold(enter: KeyEvent, text: string, ms: number): void {
    clearTimeout(this.#held?.timer)
    // After a stall timers run before waiting input is read, so that input gets one more turn.
    const timer = setTimeout(() => setImmediate(() => this.#held?.timer === timer && this.#release()), ms)
    this.#held = { enter, text, timer }
  }

  #release(): void {
    const held = this.#held
    if (!held) return
    this.#held = undefined
    clearTimeout(held.timer)
    if (held.text === "\r") this.#offer((layer) => layer.key?.("enter", held.enter))
    else this.#paste(held.text)
  }

  #paste(text: string): void {
    const clean = cleanText(text)
    this.#offer((layer) => layer.paste?.(clean))
  }

  #offer(take: (layer: Layer) => boolean | undefined): void {
    if (this.#early) this.#early.push(() => this.#offer(take))
    else [...this.#layers].some(({ rank, layer }) => (rank !== "dialog" || this.dialogsListen) && take(layer))
  }
}
