// The assertions about what a function throws, or a promise rejects with.

import { isDeepEqual } from "../../shared/deep-equal.js";
import { isError, isObject, types } from "../../shared/types.js";
import { errors, validateFunction } from "../../shared/validate.js";
import { AssertionError, fail, inspect } from "./assertion-error.js";

type Bag = Record<string, unknown>;
/** `undefined` if nothing was thrown. */
type Outcome = { thrown: unknown } | undefined;
type Check = (thrown: unknown) => unknown;
type Assertion = (...args: never[]) => unknown;

const isThenable = (value: unknown) =>
  isObject(value) && typeof value.then === "function" && typeof value.catch === "function";
const isErrorClass = (check: Check) => check === Error || Object.prototype.isPrototypeOf.call(Error, check);
const isInstance = (thrown: unknown, check: Check) =>
  check.prototype !== undefined && thrown instanceof check;
const eventOf = ({ name }: Assertion) => (/reject/i.test(name) ? "rejection" : "exception");

function outcomeOf(fn: unknown): Outcome {
  validateFunction(fn, "fn");
  try {
    fn();
    return undefined;
  } catch (thrown) {
    return { thrown };
  }
}

async function settledOutcomeOf(promiseFn: unknown): Promise<Outcome> {
  const promise = typeof promiseFn === "function" ? promiseFn() : promiseFn;
  if (!isThenable(promise)) {
    throw typeof promiseFn === "function"
      ? errors().invalidReturnValue("instance of Promise", "promiseFn", promise)
      : errors().invalidArgType("promiseFn", ["Function", "Promise"], promiseFn);
  }
  try {
    await promise;
    return undefined;
  } catch (thrown) {
    return { thrown };
  }
}

/** Holds the properties that were compared, so that the message shows those alone. */
class Comparison {}

const differenceOf = (actual: unknown, expected: unknown) =>
  new AssertionError({ actual, expected, operator: "deepStrictEqual" }).message;

function propertyMismatch(thrown: unknown, expected: Bag): string | undefined {
  if (!isObject(thrown)) return differenceOf(thrown, expected);
  const keys = [...Object.keys(expected), ...(isError(expected) ? ["name", "message"] : [])];
  if (keys.length === 0) throw errors().invalidArgValue("error", expected, "may not be an empty object");
  const isMatch = (key: string) => {
    const [value, pattern] = [thrown[key], expected[key]];
    return typeof value === "string" && types.isRegExp(pattern) && pattern.test(value);
  };
  const differing = keys.filter(
    (key) => !isMatch(key) && !(key in thrown && isDeepEqual(thrown[key], expected[key], "strict")),
  );
  if (differing.length === 0) return undefined;
  const [ours, theirs] = [new Comparison() as Bag, new Comparison() as Bag];
  for (const key of keys) {
    if (key in thrown) ours[key] = thrown[key];
    theirs[key] = differing.includes(key) ? expected[key] : thrown[key];
  }
  return differenceOf(ours, theirs);
}

function classMismatch(thrown: unknown, name: string): string {
  const start = `The error is expected to be an instance of "${name}". Received`;
  if (!isError(thrown)) return `${start} "${inspect(thrown, { depth: -1 })}"`;
  const actual = thrown.constructor?.name || thrown.name;
  const received =
    actual === name ? "an error with identical name but a different prototype." : `"${actual}"`;
  return `${start} ${received}${thrown.message ? `\n\nError message:\n\n${thrown.message}` : ""}`;
}

/** Says how what was thrown falls short, if it does. */
function mismatchOf(thrown: unknown, expected: object): string | undefined {
  if (types.isRegExp(expected)) {
    const text = String(thrown);
    if (expected.test(text)) return undefined;
    return `The input did not match the regular expression ${inspect(expected)}. Input:\n\n${inspect(text)}\n`;
  }
  if (typeof expected !== "function") return propertyMismatch(thrown, expected as Bag);
  const check = expected as Check;
  if (isInstance(thrown, check)) return undefined;
  if (isErrorClass(check)) return classMismatch(thrown, check.name);
  const verdict = check.call({}, thrown);
  if (verdict === true) return undefined;
  const name = check.name ? `"${check.name}" ` : "";
  const caught = isError(thrown) ? `\n\nCaught error:\n\n${thrown}` : "";
  return `The ${name}validation function is expected to return "true". Received ${inspect(verdict)}${caught}`;
}

function refuseAmbiguity(thrown: unknown, text: string): void {
  if ((isObject(thrown) ? thrown.message : thrown) !== text) return;
  const subject = isObject(thrown) ? "error message" : "error";
  const message = `The "error/message" argument is ambiguous. The ${subject} "${text}" is identical to the message.`;
  throw errors().codedError(TypeError, "ERR_AMBIGUOUS_ARGUMENT", message);
}

function expectError(assertion: Assertion, outcome: Outcome, args: unknown[]): void {
  const isMessageFirst = typeof args[0] === "string" && args.length < 2;
  const [expected, message] = isMessageFirst ? [undefined, args[0]] : args;
  if (isMessageFirst) refuseAmbiguity(outcome?.thrown, message as string);
  if (expected !== undefined && typeof expected !== "object" && typeof expected !== "function") {
    throw errors().invalidArgType("error", ["Object", "Error", "Function", "RegExp"], expected);
  }
  const failure = { actual: outcome?.thrown, expected, operator: assertion.name, stackStartFn: assertion };
  if (!outcome) {
    const name = (expected as Bag | undefined)?.name;
    const details = `${name ? ` (${name})` : ""}${message ? `: ${message}` : "."}`;
    fail(failure, [`Missing expected ${eventOf(assertion)}${details}`]);
  }
  const mismatch = expected ? mismatchOf(outcome.thrown, expected) : undefined;
  if (mismatch !== undefined) fail(failure, [message], () => mismatch);
}

function isOfKind(thrown: unknown, expected: unknown): boolean {
  if (types.isRegExp(expected)) return expected.test(String(thrown));
  if (typeof expected !== "function")
    throw errors().invalidArgType("expected", ["Function", "RegExp"], expected);
  const check = expected as Check;
  return isInstance(thrown, check) || (!isErrorClass(check) && check.call({}, thrown) === true);
}

function expectNoError(assertion: Assertion, outcome: Outcome, args: unknown[]): void {
  if (!outcome) return;
  const { thrown } = outcome;
  const [expected, message] = typeof args[0] === "string" ? [undefined, args[0]] : args;
  if (expected && !isOfKind(thrown, expected)) throw thrown;
  const heading = `Got unwanted ${eventOf(assertion)}${message ? `: ${message}` : "."}`;
  fail({ actual: thrown, expected, operator: assertion.name, stackStartFn: assertion }, [
    `${heading}\nActual message: "${(thrown as Bag | undefined)?.message}"`,
  ]);
}

export function throws(fn: unknown, ...args: unknown[]): void {
  expectError(throws, outcomeOf(fn), args);
}

export async function rejects(promiseFn: unknown, ...args: unknown[]): Promise<void> {
  expectError(rejects, await settledOutcomeOf(promiseFn), args);
}

export function doesNotThrow(fn: unknown, ...args: unknown[]): void {
  expectNoError(doesNotThrow, outcomeOf(fn), args);
}

export async function doesNotReject(promiseFn: unknown, ...args: unknown[]): Promise<void> {
  expectNoError(doesNotReject, await settledOutcomeOf(promiseFn), args);
}

export function ifError(value: unknown): void {
  if (value === null || value === undefined) return;
  const hasMessage = isObject(value) && typeof value.message === "string";
  const text = hasMessage ? value.message || value.constructor?.name : inspect(value);
  fail({ actual: value, expected: null, operator: "ifError", stackStartFn: ifError }, [
    `ifError got unwanted exception: ${text}`,
  ]);
}
