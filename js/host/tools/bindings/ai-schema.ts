// Checks input against an AI SDK tool's schema. It goes by shape, because `ai` 7 cannot be loaded with `require`.

import { messageOf } from "../../base/errors.js";

interface Issue {
  message: string;
  path?: readonly (PropertyKey | { key: PropertyKey })[];
}

type Awaitable<Value> = Value | PromiseLike<Value>;

interface StandardSchema {
  "~standard": { validate(input: unknown): Awaitable<{ value?: unknown; issues?: readonly Issue[] }> };
}

/** What the SDK's `jsonSchema()` and `zodSchema()` return. */
interface SdkSchema {
  validate?(
    input: unknown,
  ): Awaitable<{ success: true; value: unknown } | { success: false; error: unknown }>;
}

type InputSchema = StandardSchema | SdkSchema | (() => SdkSchema) | null | undefined;

/** The input as the schema gives it back, with its defaults. */
export async function checkedInput(toolName: string, schema: unknown, input: unknown): Promise<unknown> {
  try {
    return await parse(schema as InputSchema, input);
  } catch (cause) {
    const issues = (cause as { issues?: unknown } | null | undefined)?.issues;
    const reason = Array.isArray(issues) ? issues.map(describeIssue).join("; ") : messageOf(cause);
    throw new TypeError(`Invalid arguments for ${toolName}: ${reason}`, { cause });
  }
}

async function parse(schema: InputSchema, input: unknown): Promise<unknown> {
  if (!schema) return input;
  // This comes first because a Standard Schema, such as ArkType's, may be a function too.
  if ("~standard" in schema) {
    const { value, issues } = await schema["~standard"].validate(input);
    if (issues) throw Object.assign(new Error("The input does not fit the schema."), { issues });
    return value;
  }
  if (typeof schema === "function") return parse(schema(), input);
  if (!schema.validate) return input;
  const result = await schema.validate(input);
  if (!result.success) throw result.error;
  return result.value;
}

function describeIssue({ message, path = [] }: Issue): string {
  const keys = path.map((step) => String(typeof step === "object" ? step.key : step));
  return keys.length > 0 ? `${keys.join(".")}: ${message}` : message;
}
