// Reads the schemas of zod, Valibot, ArkType and their kin.

import { messageOf } from "../../../base/errors.js";
import type { Parser, Verdict } from "./input.js";
import type { StandardSchema } from "./schema.js";
import type { JsonSchema } from "./signature.js";

/** Each library throws at a part that JSON Schema cannot express, unless it is told to leave that out. */
const LENIENT: Record<string, Record<string, unknown>> = {
  zod: { unrepresentable: "any" },
  valibot: { errorMode: "ignore" },
  arktype: { fallback: ({ base }: { base: unknown }) => base },
};

const target = "draft-2020-12";

export function isStandard(schema: unknown): schema is StandardSchema {
  // ArkType's are functions. zod's JSON Schemas carry a hidden `~standard` of the schema that they came from.
  return (
    Object(schema) === schema &&
    "~standard" in (schema as object) &&
    !Object.hasOwn(schema as object, "$schema")
  );
}

/** `subject` names the schema in an error. */
export function jsonSchemaOf(subject: string, schema: StandardSchema, side: "input" | "output"): JsonSchema {
  const { vendor, jsonSchema } = schema["~standard"];
  if (typeof jsonSchema?.[side] !== "function") {
    const remedy =
      vendor === "valibot"
        ? "Wrap it in toStandardJsonSchema() from @valibot/to-json-schema"
        : vendor === "zod"
          ? 'Use "zod" 4.2 or later, and not zod/mini or zod/v3'
          : "Use a version of its library that has Standard JSON Schema";
    throw new TypeError(`${subject} cannot give its JSON Schema. ${remedy}, or pass plain JSON Schema.`);
  }
  try {
    return jsonSchema[side]({ target, libraryOptions: LENIENT[vendor] ?? {} });
  } catch (cause) {
    const problem = `${subject} cannot give its JSON Schema. Simplify it, or pass plain JSON Schema`;
    throw new TypeError(`${problem}: ${messageOf(cause)}`, { cause });
  }
}

export function standardParser(schema: StandardSchema): Parser {
  const standard = schema["~standard"];
  return {
    prepare: () => (input) => standard.validate(input) as Verdict | Promise<Verdict>,
    outline() {
      try {
        // A pipe shows its first step as input, and its last as output.
        return [standard.jsonSchema.input({ target }), standard.jsonSchema.output({ target })];
      } catch {
        return undefined;
      }
    },
  };
}
