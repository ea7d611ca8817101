// What search needs from wink's English model. Loading the model is slow, so this is taken from it once and cached.
import { z } from "@tenon/sdk"
import { loadLexemes, loadModel, loadNlp } from "./wink.ts"

/** Each is a list of words with spaces between them. */
export const English = z.object({
  lexicon: z.string(),
  /** Stop words that say nothing, such as "the". */
  empty: z.string(),
  /** Stop words that can name an action or a thing, such as "get" and "move". */
  weak: z.string(),
})
export type English = z.infer<typeof English>

const CONTENT_TAGS = new Set(["VERB", "NOUN", "ADJ"])

export function learnEnglish(): English {
  const nlp = loadNlp()(loadModel(), ["pos"])
  const lexicon = loadLexemes()
    .filter((word) => /^[a-z]+$/.test(word))
    .join(" ")
  const stopWords = nlp
    .readDoc(lexicon)
    .tokens()
    .filter((token) => Boolean(token.out(nlp.its.stopWordFlag)))
    .out()
  // Each is judged again by itself, because the list also has the halves of contractions, such as the "ai" of "aint".
  const { weak = [], empty = [] } = Object.groupBy(new Set(stopWords), (word) => {
    const token = nlp.readDoc(word).tokens().itemAt(0)
    if (!token.out(nlp.its.stopWordFlag)) return "ordinary"
    return CONTENT_TAGS.has(token.out(nlp.its.pos)) ? "weak" : "empty"
  })
  return { lexicon, empty: empty.join(" "), weak: weak.join(" ") }
}
