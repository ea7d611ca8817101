export type { BuiltinName } from "./builtins.ts"
export { didYouMean } from "./nearest.ts"
export { type Flags, listPlugins, type OpenOptions, openHost, type Stack } from "./open-host.ts"
