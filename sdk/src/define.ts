import type { Plugin, Tool, ToolParameters } from "@tenon/kernel"

/** Checks a plugin's types, and infers those of its options. */
export const definePlugin = <Options = unknown>(plugin: Plugin<Options>): Plugin<Options> => plugin

/** Checks a tool's types, and infers those of its arguments. */
export const defineTool = <Args>(tool: Tool<Args>): Tool<Args> => tool

/** Parameters from a plain JSON Schema, for a tool that checks its own arguments, as a remote one does. */
export function jsonSchemaParameters(schema: Record<string, unknown>): ToolParameters<Record<string, unknown>> {
  return {
    "~standard": {
      version: 1,
      vendor: "tenon",
      jsonSchema: { input: () => schema, output: () => schema },
      validate: (value) =>
        typeof value === "object" && value !== null && !Array.isArray(value)
          ? { value: { ...value } }
          : { issues: [{ message: "expected an object" }] },
    },
  }
}
