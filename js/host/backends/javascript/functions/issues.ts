// Tells a model what is wrong with its input, briefly enough that it can try again.

import { isBytes, startWithin } from "../../../base/bytes.js";
import { type CodedError, codedError } from "../../../base/errors.js";
import { describeValue } from "../../../base/validate.js";
import { declarationOf } from "./declaration.js";
import type { Signature } from "./signature.js";

/** As Standard Schema has it. */
export interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

const MAX_BYTES = 2048;
const MAX_PATHS = 5;
/** Five of each, at their longest, leave room for the start of the declaration. */
const BYTES = { name: 100, path: 70, expected: 170, found: 60 };

export function invalidArguments(
  name: string,
  signature: Signature,
  input: unknown,
  issues: readonly Issue[],
): CodedError {
  const byPath = new Map<string, { keys: PropertyKey[]; messages: Set<string> }>();
  let hasMore = false;
  for (const { message, path = [] } of issues) {
    // Not `map`, since ArkType's paths are a subclass of Array with a constructor of its own.
    const keys = Array.from(path, (step) => (typeof step === "object" ? step.key : step));
    const text = pathText(keys);
    hasMore = byPath.size === MAX_PATHS && !byPath.has(text);
    if (hasMore) break;
    const entry = byPath.get(text) ?? { keys, messages: new Set() };
    byPath.set(text, entry);
    entry.messages.add(
      message.replace(/^Invalid \w+: (?=expected)/i, "").replace(/,? (but )?received \w+$/, ""),
    );
  }
  const problems = [...byPath].map(([path, { keys, messages }]) => {
    const expected = cut([...messages].join(" / "), (BYTES.expected * MAX_PATHS) / byPath.size);
    const found = cut(foundAt(input, keys), BYTES.found);
    return `${path && `${cut(path, BYTES.path)}: `}${expected}, found ${found}`;
  });
  if (hasMore) problems.push("and more");
  const head = `Invalid arguments for ${cut(name, BYTES.name)}: ${problems.join(";\n")}\n\n`;
  const room = MAX_BYTES - Buffer.byteLength(head);
  let declaration = declarationOf(name, signature);
  // The types matter more here than what the function is for.
  if (Buffer.byteLength(declaration) > room)
    declaration = declarationOf(name, { ...signature, description: "" });
  return codedError("ERR_INVALID_ARGUMENTS", head + cut(declaration, room), TypeError);
}

function cut(text: string, maxBytes: number): string {
  return Buffer.byteLength(text) <= maxBytes ? text : `${startWithin(text, maxBytes - 3)}…`;
}

function pathText(keys: PropertyKey[]): string {
  const steps = keys.map(String).map((key) => {
    if (/^\d+$/.test(key)) return `[${key}]`;
    return /^[\w$]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  });
  return steps.join("").replace(/^\./, "");
}

function foundAt(input: unknown, keys: PropertyKey[]): string {
  let value = input;
  for (const key of keys) {
    if (!Object.hasOwn(Object(value), key)) return "nothing";
    value = (value as Record<PropertyKey, unknown>)[key];
  }
  if (Array.isArray(value)) return `an array of ${value.length}`;
  if (isBytes(value)) return "bytes";
  return describeValue(value);
}
