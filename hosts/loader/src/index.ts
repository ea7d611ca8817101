export type { BuiltinName } from "./builtins.ts"
export { type Flags, type OpenOptions, openHost, type Stack } from "./open-host.ts"
