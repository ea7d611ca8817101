// Ranks capabilities by the words that they share with the query. Try it with: tenon search --plugin ./search-index.ts WORDS
import { definePlugin } from "tenon-agent/sdk"

const wordsOf = (text: string): Set<string> => new Set(text.toLowerCase().match(/[\p{L}\p{N}]+/gu))

export default definePlugin({
  name: "word-overlap",
  slots: {
    capabilityIndex: {
      build(entries) {
        const indexed = entries.map(({ id, name, description }) => ({
          id,
          name: wordsOf(name),
          text: wordsOf(description),
        }))
        return {
          search(query, limit) {
            const words = wordsOf(query)
            return indexed
              .map(({ id, name, text }) => ({
                id,
                score: 3 * words.intersection(name).size + words.intersection(text).size,
              }))
              .filter(({ score }) => score > 0)
              .sort((a, b) => b.score - a.score)
              .slice(0, limit)
          },
        }
      },
    },
  },
})
