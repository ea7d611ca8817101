// Ties what a call does to what was approved for it.
import {
  type Access,
  fileEffects,
  type Preview,
  resolvePath,
  resourceOf,
  TenonError,
  type ToolContext,
} from "@tenon/sdk"

export interface Target {
  /** Real and absolute. */
  readonly path: string
  /** As rules and the user name it. */
  readonly name: string
  /** Set once a prompt has shown a change: whether the file still is as it was then. */
  unchanged?: (now: Buffer | undefined) => boolean
}

export class Approvals {
  readonly #targets = new WeakMap<ToolContext, Target>()

  request(
    action: "read" | "edit",
    given: string,
    context: ToolContext,
    preview?: (target: Target) => Promise<Preview | undefined>,
  ): Access[] {
    const target = targetOf(given, context)
    this.#targets.set(context, target)
    return fileEffects(action, target.path, context, preview && (() => preview(target)))
  }

  confirm(given: string, context: ToolContext): Target {
    const now = targetOf(given, context)
    const approved = this.#targets.get(context) ?? now
    if (approved.path === now.path) return approved
    throw new TenonError(
      "denied",
      `${given} led to ${approved.name} when approved, and now leads elsewhere. Try again.`,
    )
  }
}

function targetOf(given: string, context: ToolContext): Target {
  const path = resolvePath(given, context)
  return { path, name: resourceOf(path, context.project) }
}
