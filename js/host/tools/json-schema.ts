import type { z } from "zod";

/** A draft-7 JSON Schema for a tool's arguments. */
export interface ObjectSchema {
  type: "object";
  properties?: Record<string, object>;
  required?: string[];
  [keyword: string]: unknown;
}

/** Describes what a caller may send, so a field with a default is not required. */
export function inputJsonSchema(schema: z.ZodType): ObjectSchema {
  const { $schema, ...rest } = schema.toJSONSchema({ target: "draft-7", io: "input", reused: "inline" });
  return rest as ObjectSchema;
}
