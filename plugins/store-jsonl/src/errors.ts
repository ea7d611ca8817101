import { errorCode, messageOf, TenonError } from "@tenon/sdk"

const NOT_WRITABLE = "Make it writable, or set TENON_HOME to a folder that is."
const NO_ROOM = "Free some space, then resume the session."
const REMEDIES: Readonly<Record<string, string>> = {
  ENOSPC: `the disk is full. ${NO_ROOM}`,
  EDQUOT: `the disk quota is used up. ${NO_ROOM}`,
  EFBIG: "it has reached the limit on file size. Raise the limit, then resume the session.",
  EROFS: `the file system is read-only. ${NOT_WRITABLE}`,
  EACCES: `permission is denied. ${NOT_WRITABLE}`,
  EPERM: `permission is denied. ${NOT_WRITABLE}`,
  ENOTDIR: "part of its path is not a folder. Set TENON_HOME to a folder.",
}

export const notFound = (id: string): TenonError =>
  new TenonError("not_found", `No session "${id.slice(0, 100)}". List them with: tenon sessions`)

export function storageError(path: string, error: unknown): TenonError {
  if (error instanceof TenonError) return error
  const why = REMEDIES[errorCode(error) ?? ""] ?? messageOf(error)
  return new TenonError("storage", `Cannot use ${path}: ${why}`, { cause: error })
}

/** Runs file operations, and words what the system throws for the user. */
export function onDisk<T>(path: string, work: () => T): T {
  try {
    return work()
  } catch (error) {
    throw storageError(path, error)
  }
}
