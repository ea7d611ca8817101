import { Host, type HostOptions, type PluginUse } from "@tenon/kernel"
import { locate } from "../support/paths.ts"
import { memoryStore } from "./memory-store.ts"

const fallback: PluginUse = { use: memoryStore, level: "fallback" }

/** Starts the kernel's host on this machine's file system. */
export const startHost = (options: Omit<HostOptions, "locate">): Promise<Host> =>
  Host.start({ ...options, locate, plugins: [fallback, ...options.plugins] })
