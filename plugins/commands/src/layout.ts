/** Two columns, the first padded, but to no more than `most`. After a longer one the second starts a new line. */
export function list(rows: readonly (readonly [string, string | undefined])[], most = Infinity): string {
  const width = Math.max(0, ...rows.map(([first]) => first.length).filter((length) => length <= most))
  const padded = (first: string): string =>
    first.length > most ? `${first}\n${" ".repeat(width)}` : first.padEnd(width)
  return rows.map(([first, second = ""]) => `${padded(first)}  ${second}`.trimEnd()).join("\n")
}

export const count = (amount: number): string => Math.round(amount).toLocaleString("en-US")

/** How long ago, or after a week the date. */
export function age(time: string): string {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000)
  if (minutes < 1) return "just now"
  if (minutes < 60) return `${minutes} min ago`
  const hours = Math.floor(minutes / 60)
  if (hours < 48) return `${hours} h ago`
  return hours < 7 * 24 ? `${Math.floor(hours / 24)} days ago` : time.slice(0, 10)
}
