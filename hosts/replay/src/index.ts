export { describeReport } from "./describe.ts"
export { type ReplayOptions, replay } from "./replay.ts"
export type { Report } from "./report.ts"
