// Checks of arguments, which throw what Node throws. The errors are loaded only when a check fails.

import { load } from "../core/index.js";

/** The part of an `AbortSignal` that Node's modules rely on. */
export interface Signal {
  readonly aborted: boolean;
  readonly reason: unknown;
  addEventListener(type: "abort", listener: () => void, options?: { once?: boolean }): void;
  removeEventListener(type: "abort", listener: () => void): void;
}

export const errors = () => load<typeof import("./errors.js")>("shared/errors");

export const abortErrorOf = (signal: Signal) =>
  new (errors().AbortError)(undefined, { cause: signal.reason });

export function domException(message: string, name: string): Error {
  const { DOMException } = load<typeof import("../web/dom-exception.js")>("web/dom-exception");
  return new DOMException(message, name);
}

export function validateString(value: unknown, name: string): asserts value is string {
  if (typeof value !== "string") throw errors().invalidArgType(name, "string", value);
}

export function validateBoolean(value: unknown, name: string): asserts value is boolean {
  if (typeof value !== "boolean") throw errors().invalidArgType(name, "boolean", value);
}

export function validateFunction(
  value: unknown,
  name: string,
): asserts value is (...args: unknown[]) => unknown {
  if (typeof value !== "function") throw errors().invalidArgType(name, "Function", value);
}

/** Refuses null, arrays and functions. */
export function validateObject(value: unknown, name: string): asserts value is object {
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    throw errors().invalidArgType(name, "Object", value);
  }
}

export function validateArray(value: unknown, name: string): asserts value is unknown[] {
  if (!Array.isArray(value)) throw errors().invalidArgType(name, "Array", value);
}

export function validateNumber(
  value: unknown,
  name: string,
  min?: number,
  max?: number,
): asserts value is number {
  if (typeof value !== "number") throw errors().invalidArgType(name, "number", value);
  if ((min === undefined || value >= min) && (max === undefined || value <= max)) return;
  const bounds = [min === undefined ? "" : `>= ${min}`, max === undefined ? "" : `<= ${max}`];
  throw errors().outOfRange(name, bounds.filter(Boolean).join(" && "), value);
}

export function validateInteger(
  value: unknown,
  name: string,
  min = Number.MIN_SAFE_INTEGER,
  max = Number.MAX_SAFE_INTEGER,
): asserts value is number {
  if (typeof value === "number" && !Number.isInteger(value)) {
    throw errors().outOfRange(name, "an integer", value);
  }
  validateNumber(value, name, min, max);
}

export function validateInt32(
  value: unknown,
  name: string,
  min = -(2 ** 31),
  max = 2 ** 31 - 1,
): asserts value is number {
  validateInteger(value, name, min, max);
}

export function validateUint32(value: unknown, name: string, isPositive = false): asserts value is number {
  validateInteger(value, name, isPositive ? 1 : 0, 2 ** 32 - 1);
}

export function validateOneOf<Choice>(
  value: unknown,
  name: string,
  choices: readonly Choice[],
): asserts value is Choice {
  if (choices.includes(value as Choice)) return;
  const list = choices.map((choice) => (typeof choice === "string" ? `'${choice}'` : String(choice)));
  throw errors().invalidArgValue(name, value, `must be one of: ${list.join(", ")}`);
}

/** Allows `undefined`. */
export function validateAbortSignal(value: unknown, name: string): asserts value is Signal | undefined {
  if (value !== undefined && (typeof value !== "object" || value === null || !("aborted" in value))) {
    throw errors().invalidArgType(name, "AbortSignal", value);
  }
}

export function validateBufferView(value: unknown, name = "buffer"): asserts value is ArrayBufferView {
  if (!ArrayBuffer.isView(value)) {
    throw errors().invalidArgType(name, ["Buffer", "TypedArray", "DataView"], value);
  }
}
