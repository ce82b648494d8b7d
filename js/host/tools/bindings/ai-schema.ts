// Reads an AI SDK tool's schemas. It goes by shape, because `ai` 7 cannot be loaded with `require`.

import { type InputCheck, inputCheck, type Parser } from "../../backends/javascript/functions/input.js";
import { jsonSchemaParser } from "../../backends/javascript/functions/json-schema.js";
import type { StandardSchema } from "../../backends/javascript/functions/schema.js";
import type { JsonSchema, Signature } from "../../backends/javascript/functions/signature.js";
import {
  isStandard,
  jsonSchemaOf,
  standardParser,
} from "../../backends/javascript/functions/standard-schema.js";
import { messageOf } from "../../base/errors.js";
import { answerSchema } from "./answer-schema.js";

type Awaitable<Value> = Value | PromiseLike<Value>;

/** What the SDK's `jsonSchema()` and `zodSchema()` return. */
interface SdkSchema {
  readonly jsonSchema?: Awaitable<JsonSchema>;
  validate?(
    input: unknown,
  ): Awaitable<{ success: true; value: unknown } | { success: false; error: unknown }>;
}

export interface DescribedTool {
  description?: unknown;
  inputSchema?: unknown;
  outputSchema?: unknown;
}

interface Typing {
  signature: Signature;
  check: InputCheck;
}

const typings = new WeakMap<DescribedTool, Typing & { of: DescribedTool }>();

export function typingOf(tool: DescribedTool): Typing {
  const { description, inputSchema, outputSchema } = tool;
  const known = typings.get(tool);
  if (known && known.of.inputSchema === inputSchema && known.of.description === description) return known;
  const signature = {
    // In version 7 it can be a function of the loop's context.
    description: typeof description === "string" ? description : "",
    input: declared(inputSchema, "input") ?? { type: "object" },
    output: answerSchema({ details: declared(outputSchema, "output") }),
  };
  let ready: InputCheck | undefined;
  const check: InputCheck = async (...args) => {
    ready ??= inputCheck(await parserOf(inputSchema), signature);
    return await ready(...args);
  };
  const typing = { signature, check, of: { description, inputSchema } };
  typings.set(tool, typing);
  return typing;
}

function resolved(schema: unknown): StandardSchema | SdkSchema {
  // A Standard Schema, such as ArkType's, may be a function too.
  return typeof schema === "function" && !isStandard(schema) ? schema() : (schema ?? {});
}

/** Nothing for a schema that cannot give its JSON Schema at once, such as zod 3's. It still checks input. */
function declared(given: unknown, side: "input" | "output"): JsonSchema | undefined {
  try {
    const schema = resolved(given);
    if (isStandard(schema)) return jsonSchemaOf(side, schema, side);
    const { jsonSchema } = schema;
    if (typeof Object(jsonSchema).then !== "function") return jsonSchema as JsonSchema | undefined;
    // A call reports its failure.
    Promise.resolve(jsonSchema).catch(() => {});
  } catch {}
  return undefined;
}

async function parserOf(given: unknown): Promise<Parser> {
  const schema = resolved(given);
  if (isStandard(schema)) return standardParser(schema);
  const validate = schema.validate?.bind(schema);
  if (!validate) return jsonSchemaParser((await schema.jsonSchema) ?? true);
  return {
    outline: () => undefined,
    prepare: () => async (input) => {
      const result = await validate(input);
      if (result.success) return { value: result.value };
      const { issues = Object(result.error).cause } = Object(result.error);
      return { issues: Array.isArray(issues) ? issues : [{ message: messageOf(result.error) }] };
    },
  };
}
