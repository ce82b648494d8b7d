// A run's input as JSON text. V8 writes it from a checked copy, in about half the time that `encode` takes.

import { encode, isPlainObject, MAX_DEPTH, valueRules } from "../../../shared/plain-data.js";

const REFUSED = Symbol("refused");

/** Gives what `encode` would, and like it reads each getter of a sound value once. */
export function encodeInput(input: unknown, maxBytes: number): string {
  const rules = valueRules("input", maxBytes);
  if (typeof input !== "object" || input === null || "toJSON" in []) return encode(input, rules);
  const copier = new Copier(maxBytes);
  const copy = copier.copy(input, 0);
  // `encode` words the refusal.
  if (copy === REFUSED) return encode(input, rules);
  return copier.isBeyondStringify ? encode(copy, rules) : JSON.stringify(copy);
}

/** Escapes can make a text six times as long as was counted, which has to fit in a string. */
const MAX_STRINGIFIED = 64 << 20;

class Copier {
  readonly #maxLength: number;
  /** The least that the text will take. */
  #length = 0;
  #hasNegativeZero = false;

  constructor(maxLength: number) {
    this.#maxLength = maxLength;
  }

  get isBeyondStringify(): boolean {
    return this.#hasNegativeZero || this.#length > MAX_STRINGIFIED;
  }

  copy(value: unknown, depth: number): unknown {
    this.#length += typeof value === "string" ? value.length + 3 : 2;
    if (this.#length > this.#maxLength + 1) return REFUSED;
    if (typeof value === "string" || typeof value === "boolean" || value === null) return value;
    if (typeof value === "number") {
      this.#hasNegativeZero ||= Object.is(value, -0);
      return Number.isFinite(value) ? value : REFUSED;
    }
    if (depth === MAX_DEPTH) return REFUSED;
    if (Array.isArray(value) && Array.isArray(Object.getPrototypeOf(value)))
      return this.#items(value, depth + 1);
    return isPlainObject(value) ? this.#fields({ ...value }, depth + 1) : REFUSED;
  }

  #items(items: unknown[], depth: number): unknown {
    const copies = [];
    for (let index = 0; index < items.length; index++) {
      const copy = this.copy(items[index], depth);
      if (copy === REFUSED) return REFUSED;
      copies.push(copy);
    }
    return copies;
  }

  #fields(fields: Record<string, unknown>, depth: number): unknown {
    for (const name in fields) {
      const field = fields[name];
      // biome-ignore lint/suspicious/noPrototypeBuiltins: V8 makes this form free inside `for in`.
      if (field === undefined || !Object.prototype.hasOwnProperty.call(fields, name)) continue;
      this.#length += name.length + 3;
      const copy = this.copy(field, depth);
      if (copy === REFUSED) return REFUSED;
      if (typeof field === "object") fields[name] = copy;
    }
    return fields;
  }
}
