import { invalid, isObject } from "./validate.js";

/** What `sh` can interpolate. `{ raw }` is inserted without quoting. */
export type ShellValue = string | number | bigint | boolean | { raw: string } | readonly ShellValue[];

const NEEDS_NO_QUOTES = /^[A-Za-z0-9_\-+=:,./@%]+$/;

/** Quotes `text` so that a POSIX shell reads it as one word. */
export function shellQuote(text: string): string {
  if (typeof text !== "string") throw invalid("The argument of shellQuote", "a string", text);
  return NEEDS_NO_QUOTES.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** A template tag that builds a shell command. Each value becomes one word, and an array one word per item. */
export function sh(literals: TemplateStringsArray, ...values: ShellValue[]): string {
  if (!Array.isArray(literals?.raw)) throw new TypeError("sh is a template tag: write sh`…`, not sh(…).");
  return String.raw(literals, ...values.map(wordsOf));
}

function wordsOf(value: unknown): string {
  if (Array.isArray(value)) return Array.from(value, wordsOf).join(" ");
  if (["string", "number", "bigint", "boolean"].includes(typeof value)) return shellQuote(String(value));
  if (isObject(value) && "raw" in value && typeof value.raw === "string") return value.raw;
  throw invalid("A value in an sh template", "a string, a number, a boolean, an array or { raw }", value);
}
