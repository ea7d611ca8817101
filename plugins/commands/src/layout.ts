/** Two columns, the first padded, but to no more than `most`. */
export function list(rows: readonly (readonly [string, string | undefined])[], most = Infinity): string {
  const width = Math.max(0, ...rows.map(([first]) => first.length).filter((length) => length <= most))
  return rows.map(([first, second = ""]) => `${first.padEnd(width)}  ${second}`.trimEnd()).join("\n")
}

export const count = (amount: number): string => Math.round(amount).toLocaleString("en-US")
