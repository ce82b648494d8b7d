// Prints small plain data exactly as `inspect` does by default, for a fraction of what loading that costs.
// Each function gives `undefined` for what it leaves to `inspect`, and runs no code of the guest's.

import { getOwnPropertyDescriptor, getPrototypeOf, intrinsic, keys } from "../../core/index.js";

const MAX_DEPTH = 2;
const LINE_WIDTH = 80;
const MAX_STRING_LENGTH = 10_000;
/** A longer array is set in columns. */
const MAX_ITEMS = 6;

const NEEDS_ESCAPES = /[^ -&(-[\]-~\xa0-\ud7ff]/;
const BARE_KEY = /^(?!__proto__$|constructor$)[a-zA-Z_]\w*$/;
const CUSTOM = Symbol.for("nodejs.util.inspect.custom");

const brandOf = intrinsic("brandOf");
const proxyDetails = intrinsic("proxyDetails");

function isOrdinary(value: object, isList: boolean): boolean {
  const maker = isList ? Array : Object;
  return (
    getPrototypeOf(value) === maker.prototype &&
    getOwnPropertyDescriptor(maker.prototype, "constructor")?.value === maker &&
    (isList || brandOf(value) === undefined) &&
    !(CUSTOM in value || Symbol.toStringTag in value) &&
    Object.getOwnPropertySymbols(value).length === 0
  );
}

function inspectContainer(value: object, depth: number, indent: string): string | undefined {
  if (depth > MAX_DEPTH || proxyDetails(value)) return undefined;
  const isList = Array.isArray(value);
  if (!isOrdinary(value, isList) || (isList && value.length > MAX_ITEMS)) return undefined;
  const names = keys(value);
  if (isList && names.length !== value.length) return undefined;
  if (names.length === 0) return isList ? "[]" : "{}";

  const inner = `${indent}  `;
  let row = "";
  let column = "";
  for (let index = 0; index < names.length; index++) {
    const name = names[index] as string;
    if (isList ? name !== `${index}` : !BARE_KEY.test(name)) return undefined;
    const field = getOwnPropertyDescriptor(value, name) as PropertyDescriptor;
    const text = "get" in field ? undefined : inspectPlain(field.value, depth + 1, inner);
    if (text === undefined) return undefined;
    const entry = isList ? text : `${name}: ${text}`;
    row += index === 0 ? entry : `, ${entry}`;
    column += `${index === 0 ? "" : ","}\n${inner}${entry}`;
  }
  // An entry that takes several lines is too long for this as well.
  const fitsOnALine = indent.length + row.length + 13 <= LINE_WIDTH;
  const body = fitsOnALine ? ` ${row} ` : `${column}\n${indent}`;
  return isList ? `[${body}]` : `{${body}}`;
}

export function inspectPlain(value: unknown, depth = 0, indent = ""): string | undefined {
  switch (typeof value) {
    case "string":
      return value.length > MAX_STRING_LENGTH || NEEDS_ESCAPES.test(value) ? undefined : `'${value}'`;
    case "number":
      return value === 0 && 1 / value < 0 ? "-0" : `${value}`;
    case "boolean":
    case "undefined":
      return `${value}`;
    case "object":
      return value === null ? "null" : inspectContainer(value, depth, indent);
    default:
      return undefined;
  }
}
