export { createMemoryStore, memoryStore } from "@tenon/sdk/host"
export { type ScriptedAnswer, type ScriptedModel, type ScriptStep, scriptedModel } from "./scripted-model.ts"
