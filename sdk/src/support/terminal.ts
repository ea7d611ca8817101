// biome-ignore-all lint/suspicious/noControlCharactersInRegex: this file exists to remove them

const SEQUENCES = new RegExp(
  [
    // OSC, DCS, SOS, PM and APC. An unfinished one loses only its opening, so that it cannot hide the text after it.
    /(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x9c\n]{0,4096}(?:\x07|\x1b\\|\x9c)/,
    /(?:\x1b\[|\x9b)[0-?]{0,64}[ -/]{0,8}[@-~]/,
    /\x1b[ -/]{0,8}[0-~]/,
    // The other controls but tab and line feed, and the marks that reorder text.
    /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
)

/** Text that is safe to write to a terminal. */
export const stripControls = (text: string): string => text.replace(SEQUENCES, "")

/** For what the user must judge, such as a command awaiting approval: nothing is dropped, and controls show as escapes. */
export const showControls = (text: string): string =>
  text.replace(
    /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
  )

/** JSON on one line, safe for a terminal and for readers that also split lines at U+2028, U+2029 or U+0085. */
export const jsonLine = (value: unknown): string =>
  JSON.stringify(value).replace(
    /[\x7f-\x9f\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  )
