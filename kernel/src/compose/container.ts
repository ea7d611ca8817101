// Which plugin answers a slot. An instance's container is a child of its host's.
import "reflect-metadata/lite"
import { container, type DependencyContainer } from "tsyringe"
import type { SlotReport } from "../contracts/context.ts"
import type { HostSlots, InstanceSlots, SlotName } from "../contracts/slots.ts"
import { TenonError } from "../errors.ts"
import { type Loaded, label, rank } from "./stack.ts"

export const HOST_SLOTS: readonly (keyof HostSlots)[] = ["sessionStore", "permissionLedger", "interactions"]
export const INSTANCE_SLOTS: readonly (keyof InstanceSlots)[] = [
  "contextLoader",
  "compactor",
  "capabilityIndex",
  "permissionPolicy",
  "sandbox",
]
export const SLOTS: readonly SlotName[] = [...INSTANCE_SLOTS, ...HOST_SLOTS]

interface Pick {
  readonly filler: Loaded
  readonly replaced: readonly string[]
}

export class SlotContainer {
  readonly #container: DependencyContainer

  /** With a `host`, picks the instance slots from the stack; without, the host slots. */
  constructor(stack: readonly Loaded[], host?: SlotContainer) {
    this.#container = (host ? host.#container : container).createChildContainer()
    for (const loaded of stack) checkSlotNames(loaded)
    for (const slot of host ? INSTANCE_SLOTS : HOST_SLOTS) {
      const pick = choose(slot, stack)
      if (pick) this.#container.register<Pick>(token(slot), { useFactory: () => pick })
    }
  }

  filler(slot: SlotName): Loaded | undefined {
    return this.#pick(slot)?.filler
  }

  report(): readonly SlotReport[] {
    return SLOTS.map((slot) => {
      const { filler, replaced = [] } = this.#pick(slot) ?? {}
      return { slot, plugin: filler?.plugin.name, level: filler?.level, origin: filler?.origin, replaced }
    })
  }

  #pick(slot: SlotName): Pick | undefined {
    return this.#container.isRegistered(token(slot), true) ? this.#container.resolve<Pick>(token(slot)) : undefined
  }
}

const token = (slot: SlotName): string => `tenon/${slot}`

function checkSlotNames(loaded: Loaded): void {
  for (const name of Object.keys(loaded.plugin.slots ?? {})) {
    if (!SLOTS.some((slot) => slot === name)) {
      const remedy = `The slots are ${SLOTS.join(", ")}.`
      throw new TenonError("config", `Plugin ${label(loaded)} fills an unknown slot, "${name}". ${remedy}`)
    }
    if (loaded.level === "project" && HOST_SLOTS.some((slot) => slot === name)) {
      const remedy = "Load it from your own configuration or with --plugin."
      throw new TenonError(
        "config",
        `Project plugin ${label(loaded)} fills ${name}, which all projects share. ${remedy}`,
      )
    }
  }
}

function choose(slot: SlotName, stack: readonly Loaded[]): Pick | undefined {
  const fillers = stack.filter(({ plugin }) => plugin.slots?.[slot]).sort((a, b) => rank(b.level) - rank(a.level))
  const [filler, ...rest] = fillers
  for (const [index, rival] of rest.entries()) {
    const other = fillers[index]
    if (other?.level !== rival.level) continue
    throw new TenonError("config", `Plugins ${label(other)} and ${label(rival)} both fill ${slot}. Remove one.`)
  }
  const replaced = rest.filter(({ level }) => level !== "fallback").map(({ plugin }) => plugin.name)
  return filler && { filler, replaced }
}
