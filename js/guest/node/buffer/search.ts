// Comparing and searching bytes. This stays in JavaScript, since an op would copy the haystack each time.

import { uncurry } from "../../core/index.js";
import { isUint8Array } from "../../shared/bytes.js";
import { findCodec, requireCodec, utf16le } from "../../shared/codecs.js";
import { errors } from "../../shared/validate.js";

const nextByte = uncurry(Uint8Array.prototype.indexOf);
const previousByte = uncurry(Uint8Array.prototype.lastIndexOf);

export function compareBytes(a: Uint8Array, b: Uint8Array): -1 | 0 | 1 {
  const shared = Math.min(a.length, b.length);
  let index = 0;
  while (index < shared && a[index] === b[index]) index++;
  const difference = index < shared ? (a[index] as number) - (b[index] as number) : a.length - b.length;
  return Math.sign(difference) as -1 | 0 | 1;
}

function toNeedle(value: unknown, encoding: unknown): ArrayLike<number> {
  if (typeof value === "number") return [value & 0xff];
  if (typeof value === "string") return requireCodec(encoding).encode(value);
  if (isUint8Array(value)) return value;
  throw errors().invalidArgType("value", ["number", "string", "Buffer", "Uint8Array"], value);
}

function matchesAt(haystack: Uint8Array, needle: ArrayLike<number>, start: number, length: number): boolean {
  for (let index = length - 1; index > 0; index--)
    if (haystack[start + index] !== needle[index]) return false;
  return true;
}

/** `indexOf` and `lastIndexOf`, with their arguments as the guest gave them. */
export function search(
  haystack: Uint8Array,
  value: unknown,
  from: unknown,
  as: unknown,
  isForward: boolean,
): number {
  const encoding = typeof from === "string" ? from : as;
  const needle = toNeedle(value, encoding);
  let start = typeof from === "string" ? Number.NaN : Math.trunc(+(from as number));
  if (Number.isNaN(start)) start = isForward ? 0 : haystack.length;
  if (start < 0) start += haystack.length;
  if (needle.length === 0) return Math.max(0, Math.min(start, haystack.length));
  if (isForward) start = Math.max(start, 0);

  // UTF-16 is searched in whole code units.
  const unit = typeof value !== "number" && encoding !== undefined && findCodec(encoding) === utf16le ? 2 : 1;
  const length = needle.length - (needle.length % unit);
  const last = haystack.length - needle.length;
  if (length === 0 || (isForward && start > last)) return -1;
  let index = Math.min(start, last);
  if (index > 0) index -= index % unit;
  const find = isForward ? nextByte : previousByte;
  while (index >= 0) {
    index = find(haystack, needle[0] as number, index);
    if (index === -1 || index > last) break;
    if (index % unit === 0 && matchesAt(haystack, needle, index, length)) return index;
    index += isForward ? 1 : -1;
  }
  return -1;
}
