import { createMemo, type JSX } from "solid-js"

/** Controls other than tab and line feed, and whatever takes no room or reorders its neighbours. */
const UNSEEN = /((?:(?![\t\n])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]){1,1000})/u

function escapeOf(character: string): string {
  const hex = (character.codePointAt(0) ?? 0).toString(16).padStart(4, "0")
  return hex.length > 4 ? `\\u{${hex}}` : `\\u${hex}`
}

/** For text that the user must judge: nothing in it is hidden. */
export function Visible(props: { text: string }): JSX.Element {
  const text = createMemo(() => props.text)
  return (
    <>
      {text()
        .split(UNSEEN)
        .map((part, at) => (at % 2 === 0 ? part : <mark class="control">{[...part].map(escapeOf).join("")}</mark>))}
    </>
  )
}
