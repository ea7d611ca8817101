/** Two columns, the first padded. */
export function list(rows: readonly (readonly [string, string | undefined])[]): string {
  const width = Math.max(0, ...rows.map(([first]) => first.length))
  return rows.map(([first, second = ""]) => `${first.padEnd(width)}  ${second}`.trimEnd()).join("\n")
}

export const count = (amount: number): string => Math.round(amount).toLocaleString("en-US")
