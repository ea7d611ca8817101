/** Replaces byte strings in a stream, also those that are split between chunks. */
export class Scanner {
  readonly #needles: readonly Buffer[]
  readonly #pass: (bytes: Buffer) => void
  readonly #found: (needle: string) => void
  #held: Buffer | undefined

  /** `pass` gets all but the needles, and `found` is called in the place of each. */
  constructor(needles: readonly string[], pass: (bytes: Buffer) => void, found: (needle: string) => void) {
    this.#needles = needles.map((needle) => Buffer.from(needle)).sort((a, b) => b.length - a.length)
    this.#pass = pass
    this.#found = found
  }

  write(chunk: Buffer): void {
    let rest = this.#held ? Buffer.concat([this.#held, chunk]) : chunk
    for (let hit = this.#first(rest); hit; hit = this.#first(rest)) {
      this.#pass(rest.subarray(0, hit.at))
      this.#found(hit.needle.toString())
      rest = rest.subarray(hit.at + hit.needle.length)
    }
    const safe = Math.min(rest.length, ...this.#needles.map((needle) => startOfPartial(rest, needle)))
    this.#held = safe < rest.length ? Buffer.from(rest.subarray(safe)) : undefined
    this.#pass(this.#held ? rest.subarray(0, safe) : rest)
  }

  /** Passes on what looked like the start of a needle. */
  flush(): void {
    if (this.#held) this.#pass(this.#held)
    this.#held = undefined
  }

  #first(bytes: Buffer): { readonly at: number; readonly needle: Buffer } | undefined {
    let first: { at: number; needle: Buffer } | undefined
    for (const needle of this.#needles) {
      const at = bytes.indexOf(needle)
      if (at !== -1 && (!first || at < first.at)) first = { at, needle }
    }
    return first
  }
}

function startOfPartial(bytes: Buffer, needle: Buffer): number {
  for (let at = Math.max(0, bytes.length - needle.length + 1); at < bytes.length; at++) {
    if (bytes[at] === needle[0] && needle.compare(bytes, at, bytes.length, 0, bytes.length - at) === 0) return at
  }
  return bytes.length
}
