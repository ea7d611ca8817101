/**
 * The bytes of the last request. The next one mostly repeats them, so only its new end is encoded, and a long session
 * does not leave a copy of its history to the garbage collector each round.
 */
export class BodyBuffer {
  #bytes = Buffer.alloc(0)
  #pieces: readonly string[] = []
  readonly #ends: number[] = []

  /** The result is valid until the next call. */
  encode(pieces: readonly string[]): Uint8Array {
    let kept = 0
    while (kept < pieces.length && pieces[kept] === this.#pieces[kept]) kept++
    const fresh = pieces.slice(kept)
    let end = this.#ends[kept - 1] ?? 0
    const size = fresh.reduce((sum, piece) => sum + Buffer.byteLength(piece), end)
    if (size > this.#bytes.length) this.#bytes = Buffer.concat([this.#bytes.subarray(0, end)], Math.ceil(size * 1.5))
    this.#ends.length = kept
    for (const piece of fresh) {
      end += this.#bytes.write(piece, end)
      this.#ends.push(end)
    }
    this.#pieces = pieces
    return this.#bytes.subarray(0, end)
  }
}
