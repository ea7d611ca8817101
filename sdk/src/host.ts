// What Tenon's own hosts and testkit need beyond the public sdk. It is not published.
export * from "@tenon/kernel"
export { EventQueue } from "./agent/event-queue.ts"
export { createMemoryStore, memoryStore } from "./agent/memory-store.ts"
export { followFamily, sessionOf } from "./agent/session.ts"
export { startHost } from "./agent/start-host.ts"
export { fieldOf } from "./support/fields.ts"
export { locate, tenonHome } from "./support/paths.ts"
export { showControls, stripControls } from "./support/terminal.ts"
