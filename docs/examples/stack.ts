// A small agent for a local model, in any host: tenon --stack ./stack.ts, or the same flag on run or serve.
import minutes from "./compactor.ts"

export default ["store-jsonl", "compatible", "commands", "files", "permission-rules", "permission-ledger", minutes]
