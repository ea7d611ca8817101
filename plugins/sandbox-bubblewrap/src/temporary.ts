// A command's /tmp is the session's folder, while the file tools see the machine's. This bridges the two.
import { existsSync } from "node:fs"
import { join, normalize } from "node:path"
import { type SessionContext, sessionFolder } from "@tenon/sdk"

/** A tool's arguments with `path` leading to the file that a command left under that name in /tmp, if there is one. */
export function inCommandsTemporary(args: unknown, context: SessionContext): object | undefined {
  if (typeof args !== "object" || args === null || !("path" in args) || typeof args.path !== "string") return undefined
  const name = /^(?:\/var)?\/tmp\/(.+)/s.exec(normalize(args.path))?.[1]
  if (name === undefined || existsSync(args.path)) return undefined
  const path = join(sessionFolder(context), name)
  return existsSync(path) ? { ...args, path } : undefined
}

/** Whether a complaint names a file that is in the machine's /tmp. */
export const namesMachineTemporary = (line: string, project: string): boolean =>
  [...line.matchAll(/(?<![\w./-])(?:\/var)?\/tmp\/[\w.-]+/g)].some(
    ([path]) => !`${project}/`.startsWith(`${path}/`) && !path.includes("/tenon-") && existsSync(path),
  )
