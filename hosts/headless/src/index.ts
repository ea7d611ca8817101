export { columns, describeNotice, EXIT, print, printDiagnostic, printError, printJson } from "./output.ts"
export { type RunOptions, runHeadless } from "./run.ts"
export { describeLog } from "./transcript.ts"
export { withHost } from "./with-host.ts"
