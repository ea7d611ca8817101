export { createMemoryStore, memoryStore } from "@tenon/sdk/host"
export { startMockProvider } from "./mock/server.ts"
export type { MockAnswer, MockOptions, MockProvider, MockRequest, MockStep, MockTurn } from "./mock/types.ts"
export { type ScriptedAnswer, type ScriptedModel, type ScriptStep, scriptedModel } from "./scripted-model.ts"
