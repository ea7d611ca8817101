export type { BuiltinName } from "./builtins.ts"
export { type Flags, listPlugins, type OpenOptions, openHost, type Stack } from "./open-host.ts"
export { didYouMean } from "./nearest.ts"
