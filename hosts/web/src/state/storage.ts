// A browser may refuse storage, or run out of it. The page then works from memory.
type Area = "localStorage" | "sessionStorage"

const PREFIX = "tenon.v1."

export function load(area: Area, key: string): string {
  try {
    return window[area].getItem(PREFIX + key) ?? ""
  } catch {
    return ""
  }
}

export function save(area: Area, key: string, value: string): void {
  try {
    if (value === "") window[area].removeItem(PREFIX + key)
    else window[area].setItem(PREFIX + key, value)
  } catch {
    // It is still in memory.
  }
}
