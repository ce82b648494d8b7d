import { randomBytes } from "node:crypto";
import { invalid } from "../base/validate.js";

const CROCKFORD = "0123456789abcdefghjkmnpqrstvwxyz";

/** 16 random bytes, as 26 digits of base 32. */
export function randomId(): string {
  const bits = BigInt(`0x${randomBytes(16).toString("hex")}`) << 2n;
  const digits = bits.toString(32).padStart(26, "0");
  return Array.from(digits, (digit) => CROCKFORD[Number.parseInt(digit, 32)]).join("");
}

/** Leaves only the characters that mean nothing in a URL or in a header's parameter. */
export function percentEncode(text: string): string {
  const encode = (mark: string) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(text).replace(/[!'()*]/g, encode);
}

/** A key as the path of a URL. */
export function encodeKey(key: string): string {
  return key.split("/").map(percentEncode).join("/");
}

/** URL parsers resolve `.` and `..` however they are encoded, so such a key would reach another object. */
export function checkSegments(name: string, key: string): void {
  if (/(^|\/)\.\.?(\/|$)/.test(key)) throw invalid(name, 'free of "." and ".." segments', key);
}
