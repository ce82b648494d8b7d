import { invalid, isObject } from "../../base/validate.js";
import { errorFrom } from "../../native/failure.js";

const LONE_SURROGATES = /\p{Surrogate}/gu;

export function fsError(code: string, message: string, path: string): Error {
  return errorFrom({ name: "WorkspaceFsError", code, message, path });
}

/** Names are stored as UTF-8, so a lone surrogate becomes U+FFFD, as it does in Node. */
export function text(name: string, value: unknown): string {
  if (typeof value !== "string") throw invalid(name, "a string", value);
  return value.replace(LONE_SURROGATES, "\uFFFD");
}

export function optionalText(name: string, value: unknown): string | undefined {
  return value == null ? undefined : text(name, value);
}

export function texts(name: string, value: unknown): string[] {
  if (value == null) return [];
  if (!Array.isArray(value)) throw invalid(name, "an array of strings", value);
  return Array.from(value, (item, index) => text(`${name}[${index}]`, item));
}

export function optionsOf<Options extends object>(value: Options | undefined): Partial<Options> {
  if (value != null && !isObject(value)) throw invalid("options", "an object", value);
  return value ?? {};
}

function isCount(value: unknown): value is number {
  return typeof value === "number" && Number.isSafeInteger(value) && value >= 0;
}

export function count(name: string, value: unknown): number | undefined {
  if (value === undefined || isCount(value)) return value;
  throw invalid(name, "a non-negative safe integer", value);
}

export function byteCount(name: string, value: unknown, path: string): number | undefined {
  if (value === undefined || isCount(value)) return value;
  throw fsError("EINVAL", `EINVAL: ${name} must be a non-negative safe integer, '${path}'`, path);
}

export function mode(value: unknown): number {
  if (!isCount(value)) throw invalid("mode", "a non-negative integer", value);
  return value & 0o7777;
}

export function optionalMode(value: unknown): number | undefined {
  return value == null ? undefined : mode(value);
}
