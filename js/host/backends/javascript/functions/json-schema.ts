// Checks input against plain JSON Schema, with Ajv. Nothing is loaded or compiled before a function's first call.

import type { ErrorObject, Options, ValidateFunction } from "ajv";
import { codedError, messageOf } from "../../../base/errors.js";
import { isObject } from "../../../base/validate.js";
import type { Parser, Verdict } from "./input.js";
import type { Issue } from "./issues.js";
import type { JsonSchema } from "./signature.js";

/** Schemas in the wild have escapes such as `\_`, which the `u` flag refuses. */
function regExp(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return new RegExp(pattern);
  }
}

const OPTIONS: Options = {
  strict: false,
  logger: false,
  meta: false,
  validateSchema: false,
  ownProperties: true,
  multipleOfPrecision: 7,
  code: { regExp: Object.assign(regExp, { code: "regExp" }) },
};

export function jsonSchemaParser(schema: JsonSchema): Parser {
  let everyIssue: ((input: unknown) => Verdict) | undefined;
  let firstIssue: typeof everyIssue;
  return {
    outline: () => schema,
    stopsEarly: true,
    prepare(isLarge, name) {
      // Each of millions of wrong items would get an error of its own.
      if (isLarge) firstIssue ??= compile(name, schema, false);
      else everyIssue ??= compile(name, schema, true);
      return (isLarge ? firstIssue : everyIssue) as NonNullable<typeof everyIssue>;
    },
  };
}

function compile(name: string, schema: JsonSchema, allErrors: boolean): (input: unknown) => Verdict {
  const text = JSON.stringify(schema);
  // An instance for each schema, since two may have one `$id`, and an instance keeps all that it has compiled.
  const ajv = new (dialectOf(schema, text))({ ...OPTIONS, allErrors });
  (require("ajv-formats") as typeof import("ajv-formats")).default(ajv, { keywords: false });
  ajv.removeKeyword("id").removeKeyword("uniqueItems");
  ajv.addKeyword({
    keyword: "uniqueItems",
    type: "array",
    errors: false,
    error: { message: "must not have duplicate items" },
    validate: (isAsked: boolean, items: unknown[]) =>
      !isAsked || new Set(items.map(canonical)).size === items.length,
  });
  let validate: ValidateFunction;
  try {
    // With `$async` the verdict would be a promise, which is truthy.
    validate = ajv.compile(isObject(schema) ? { ...schema, $async: false } : schema);
  } catch (cause) {
    const problem = `The input schema of ${name} cannot be checked, so the call was not made`;
    throw codedError("ERR_INVALID_SCHEMA", `${problem}: ${messageOf(cause)}`);
  }
  // Ajv skips what a schema says of this key.
  const namesProto = text.includes('"__proto__":');
  return (value) => {
    if (namesProto && JSON.stringify(value).includes('"__proto__":')) {
      return { issues: [{ message: 'the key "__proto__" is not allowed' }] };
    }
    return validate(value) ? { value } : { issues: issuesOf(validate.errors ?? []) };
  };
}

function dialectOf(schema: JsonSchema, text: string): typeof import("ajv").Ajv {
  const declared = isObject(schema) ? String(schema.$schema) : "";
  if (declared.includes("2019-09")) return require("ajv/dist/2019.js");
  // Draft-07 is what a tuple in `items` means, and 2020-12 covers the rest of it.
  const isDraft7 = /draft-0\d/.test(declared) || text.includes('"items":[');
  return isDraft7 && !declared.includes("2020-12") ? require("ajv") : require("ajv/dist/2020.js");
}

/** The same text for equal values. Ajv would compare each item with every other. */
function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const fields = Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}:${canonical(item)}`);
  return `{${fields.sort()}}`;
}

function issuesOf(errors: ErrorObject[]): Issue[] {
  // These only sum up the errors before them.
  const specific = errors.filter(
    ({ keyword, params }) => !(["anyOf", "if"].includes(keyword) || params.passingSchemas === null),
  );
  return (specific.length > 0 ? specific : errors).map((error) => {
    const { missingProperty, additionalProperty, unevaluatedProperty } = error.params;
    const steps = error.instancePath.split("/").slice(1);
    const path = steps.map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
    const extra = additionalProperty ?? unevaluatedProperty;
    if (missingProperty !== undefined)
      return { path: [...path, missingProperty], message: "expected a value" };
    if (extra !== undefined) return { path: [...path, extra], message: "expected no such key" };
    return { path, message: expectationOf(error) };
  });
}

function expectationOf({ keyword, params, message = keyword }: ErrorObject): string {
  if (keyword === "type") return `expected ${[params.type].flat().join(" or ")}`;
  if (keyword === "const") return `expected ${JSON.stringify(params.allowedValue)}`;
  if (keyword === "enum") return `expected one of ${JSON.stringify(params.allowedValues)}`;
  if (keyword === "false schema") return "expected nothing";
  return message.replace(/^must NOT /i, "expected not to ").replace(/^must /, "expected to ");
}
