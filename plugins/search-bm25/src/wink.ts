// The wink packages stay outside the bundle, which their 4 MB model would weigh down at every start.
import { createRequire } from "node:module"
import type { Model } from "wink-eng-lite-web-model"
import type winkNlp from "wink-nlp"

const load = createRequire(import.meta.url)

export const loadNlp = (): typeof winkNlp => load("wink-nlp")
export const loadModel = (): Model => load("wink-eng-lite-web-model")

/** Every word that the model knows. */
export const loadLexemes = (): readonly string[] =>
  load("wink-eng-lite-web-model/dist/languages/cur/models/eng-core-web-model.json").features.lexeme.list

/** The model's Porter2 stemmer, without the rest of the model. */
export const loadStemmer = (): ((word: string) => string) => load("wink-eng-lite-web-model/dist/porter-stemmer.js")

export interface Engine<Field extends string> {
  defineConfig(config: { fldWeights: Record<Field, number>; bm25Params: { k1: number; b: number } }): void
  /** With no preparation tasks, a field is given as its terms. */
  addDoc(fields: Record<Field, readonly string[]>, id: number): void
  consolidate(precision: number): void
  /** After `consolidate`, `freq` holds each term's BM25 score, by the term's number. */
  getDocs(): Record<number, { freq: Record<number, number> }>
  getTokens(): Record<string, number>
}

export const newEngine = <Field extends string>(): Engine<Field> => load("wink-bm25-text-search")()
