// Models spell arguments loosely. This mends what has only one meaning, and leaves the rest to the schema.

import type { ZodType } from "zod";
import { isObject } from "../base/validate.js";
import { inputJsonSchema, type ToolDefinition } from "./definition.js";
import { z } from "./peers.js";

type Fields = Record<string, unknown>;

interface Schema {
  type?: string;
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
}

/** What the tools that models were trained on call our fields, as `plainName` gives it. */
const SYNONYMS: Record<string, string[]> = {
  path: ["filepath", "directory"],
  pattern: ["glob"],
  query: ["pattern"],
  include: ["glob"],
  ignoreCase: ["caseinsensitive", "i"],
  oldText: ["oldstring", "oldstr"],
  newText: ["newstring", "newstr"],
};

const plainName = (name: string) => name.replace(/[-_]/g, "").toLowerCase();

/**
 * `tool`, with its arguments mended. That is part of its schema, where every library runs it, and is no
 * part of the JSON Schema. `reshape` then mends what is particular to the tool.
 */
export function lenient<Input, Output>(
  tool: ToolDefinition<Input, Output>,
  reshape: (fields: Fields) => Fields = (fields) => fields,
): ToolDefinition<Input, Output> {
  const mendFields = mender(tool.inputSchema);
  function mend(raw: unknown): Input {
    const fields = mendFields(raw);
    return (isObject(fields) ? reshape(fields as Fields) : fields) as Input;
  }
  return {
    ...tool,
    inputSchema: z.preprocess(mend, tool.inputSchema),
    execute: (input, context) => tool.execute(mend(input), context),
  };
}

/** A function that brings a value as close to `schema` as it can. */
export function mender(schema: ZodType): (value: unknown) => unknown {
  let described: Schema | undefined;
  return (value) => {
    described ??= inputJsonSchema(schema);
    return mended(value, described);
  };
}

function mended(value: unknown, schema: Schema): unknown {
  if (schema.anyOf) {
    const list = parsed(value);
    // A glob such as `[1]` is JSON too.
    return Array.isArray(list) && list.every((item) => typeof item === "string") ? list : value;
  }
  const word = typeof value === "string" && value.length < 32 ? value.trim().toLowerCase() : "";
  switch (schema.type) {
    case "integer":
      return /^-?\d+(\.0*)?$/.test(word) ? Number(word) : value;
    case "boolean":
      return word === "true" || word === "false" ? word === "true" : value;
    case "array": {
      const { items = {} } = schema;
      const list = parsed(value);
      if (Array.isArray(list)) return list.map((item) => mended(item, items));
      const only = mended(value, items);
      return typeof only === items.type && only !== null ? [only] : value;
    }
    case "object": {
      const fields = parsed(value);
      return isObject(fields) ? mendedFields(fields as Fields, schema) : value;
    }
    default:
      return value;
  }
}

function mendedFields(given: Fields, { properties = {}, required = [] }: Schema): Fields {
  const fields = { ...given };
  for (const [name, schema] of Object.entries(properties)) {
    const names = [plainName(name), ...(SYNONYMS[name] ?? [])];
    const key = given[name] != null ? name : Object.keys(given).find((k) => names.includes(plainName(k)));
    if (key === undefined) continue;
    const value = given[key];
    delete fields[key];
    // A model that must give every field gives one of these for those it would leave out.
    // An empty list of paths is not among them: left out, it would mean all.
    const isBlank = value == null || (value === "" && schema.type !== "array");
    if (isBlank && !required.includes(name)) continue;
    fields[name] = mended(value, schema);
  }
  return fields;
}

const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"?/gs;

const escapedInJson = (character: string) => JSON.stringify(character).slice(1, -1);

function parsed(value: unknown): unknown {
  if (typeof value !== "string") return value;
  try {
    // Models leave the line breaks and tabs in a nested string unescaped.
    return JSON.parse(value.replace(JSON_STRING, (text) => text.replace(/[\n\r\t]/g, escapedInJson)));
  } catch {
    return value;
  }
}
