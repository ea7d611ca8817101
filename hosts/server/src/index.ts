export { createHandler, type Handler } from "./handler.ts"
export { DEFAULT_PORT, type ServeOptions, type Server, serve } from "./serve.ts"
export { stack } from "./stack.ts"
