// The message of an assertion that was given none.

import { load } from "../../core/index.js";
import type { Edit } from "../../shared/diff.js";
import { inspect } from "../../shared/inspect.js";
import { isObject } from "../../shared/types.js";
import type { Failure } from "./assertion-error.js";

const MAX_SHORT_LENGTH = 12;
const MAX_LINE_LENGTH = 80;
const MAX_LINES = 50;
const CONTEXT_LINES = 3;
/** The time to compare grows with the square of this. */
const MAX_EDITS = 2000;

const HEADINGS: Record<string, string | undefined> = {
  strictEqual: "Expected values to be strictly equal:",
  deepStrictEqual: "Expected values to be strictly deep-equal:",
  partialDeepStrictEqual: "Expected values to be partially and strictly deep-equal:",
  notStrictEqual: 'Expected "actual" to be strictly unequal to:',
  notDeepStrictEqual: 'Expected "actual" not to be strictly deep-equal to:',
};

const isReference = (value: unknown) => isObject(value) || typeof value === "function";

/** One property to a line, in order, so that two values can be compared line by line. */
function linesOf(value: unknown): string[] {
  const options = { compact: false, customInspect: false, depth: 1000, maxArrayLength: null, sorted: true };
  const text = inspect(value, { ...options, getters: true });
  // Two errors always differ in their stacks, which are no part of the comparison.
  return text.replace(/(\n +at .*?(?=( \{|,)?$))+/gm, "").split("\n");
}

function shorten(lines: string[], isFull: boolean): string {
  return (isFull || lines.length <= MAX_LINES ? lines : [...lines.slice(0, MAX_LINES - 4), "..."]).join("\n");
}

function drawEdits(edits: Edit[], isFull: boolean): string {
  const isNearChange = (index: number) =>
    edits.slice(Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1).some(([sign]) => sign !== 0);
  const keepsAll = isFull || edits.length <= 4 * CONTEXT_LINES;
  const lines: string[] = [];
  edits.forEach(([sign, line], index) => {
    if (keepsAll || isNearChange(index)) lines.push(`${sign === 0 ? " " : sign > 0 ? "+" : "-"} ${line}`);
    else if (lines.at(-1) !== "...") lines.push("...");
  });
  return `+ actual - expected${lines.includes("...") ? " ... Lines skipped" : ""}\n\n${lines.join("\n")}`;
}

/** A line with a caret under the first character that differs. */
function pointer(actual: string, expected: string): string {
  let index = 0;
  while (index < actual.length && actual[index] === expected[index]) index++;
  return index > 2 && actual.length + expected.length < MAX_LINE_LENGTH ? `\n  ${" ".repeat(index)}^` : "";
}

function describeDifference({ actual, expected, operator = "" }: Failure, isFull: boolean): string {
  const ours = linesOf(actual);
  const theirs = linesOf(expected);
  const isByReference =
    operator === "strictEqual" && isReference(actual) && typeof actual === typeof expected;
  const heading =
    isByReference && expected !== null
      ? 'Expected "actual" to be reference-equal to "expected":'
      : HEADINGS[operator];
  if (ours.join("\n") === theirs.join("\n")) {
    return `Values have same structure but are not reference-equal:\n\n${shorten(ours, isFull)}\n`;
  }
  let caret = "";
  if (ours.length === 1 && theirs.length === 1) {
    const [left, right] = [ours[0] as string, theirs[0] as string];
    const isShort = left.length + right.length <= MAX_SHORT_LENGTH;
    if (isShort && !isObject(actual) && !isObject(expected) && (actual !== 0 || expected !== 0)) {
      return `${heading}\n\n${left} !== ${right}\n`;
    }
    caret = pointer(left, right);
  }
  const edits = load<typeof import("../../shared/diff.js")>("shared/diff").editsBetween(ours, theirs, {
    maxEditLength: MAX_EDITS,
    comparator: (a, b) => a === b || `${a},` === b || a === `${b},`,
  });
  return `${heading}\n${drawEdits(edits, isFull)}${caret}`;
}

function describeSameness({ actual, operator = "" }: Failure, isFull: boolean): string {
  const heading =
    operator === "notStrictEqual" && isReference(actual)
      ? 'Expected "actual" not to be reference-equal to "expected":'
      : HEADINGS[operator];
  const lines = linesOf(actual);
  const text = shorten(lines, isFull);
  if (lines.length > 1) return `${heading}\n\n${text}\n`;
  return `${heading}${text.length > 5 ? "\n\n" : " "}${text}`;
}

export function describe(failure: Failure): string {
  const { operator = "" } = failure;
  const isFull = failure.diff === "full";
  if (HEADINGS[operator]) {
    return operator.startsWith("not")
      ? describeSameness(failure, isFull)
      : describeDifference(failure, isFull);
  }
  const [actual, expected] = [failure.actual, failure.expected].map((value) => {
    const text = linesOf(value).join("\n");
    return text.length > 512 && !isFull ? `${text.slice(0, 509)}...` : text;
  });
  if (operator === "deepEqual") {
    return `Expected values to be loosely deep-equal:\n\n${actual}\n\nshould loosely deep-equal\n\n${expected}`;
  }
  if (operator !== "notDeepEqual") return `${actual} ${failure.operator} ${expected}`;
  if (actual === expected) return `Expected "actual" not to be loosely deep-equal to:\n\n${actual}`;
  return `Expected values not to be loosely deep-equal:\n\n${actual}\n\nshould not loosely deep-equal\n\n${expected}`;
}
