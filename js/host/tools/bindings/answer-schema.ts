import type { JsonSchema } from "../../backends/javascript/functions/signature.js";

/** The schema of a `ToolAnswer`. `data` has what is known of `details` or `structuredContent`. */
export function answerSchema(data: { details?: unknown; structuredContent?: unknown } = {}): JsonSchema {
  const known = Object.entries(data).filter(([, schema]) => schema !== undefined);
  // A reference within a schema starts from the root, which is now the answer.
  const moved = known.map(([field, schema]) => [
    field,
    JSON.parse(JSON.stringify(schema).replace(/"\$ref":"#(?=["/])/g, `$&/properties/${field}`)),
  ]);
  return {
    type: "object",
    properties: {
      text: { type: "string" },
      isError: { type: "boolean" },
      details: true,
      ...Object.fromEntries(moved),
    },
    required: ["text", "isError", "details"],
  };
}
