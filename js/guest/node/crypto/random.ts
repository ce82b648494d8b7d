// The random values of node:crypto.

import { bytesOf, view } from "../../shared/bytes.js";
import { callBack, type Options } from "../../shared/crypto/arguments.js";
import { fillRandom, formatUuid, randomUuid } from "../../shared/crypto/entropy.js";
import {
  errors,
  validateBoolean,
  validateFunction,
  validateNumber,
  validateObject,
} from "../../shared/validate.js";
import { adopt } from "../buffer.js";

const MAX_SIZE = 2 ** 31 - 1;
/** `randomInt` draws six bytes. */
const DRAWS = 2 ** 48;

export function randomBytes(size: unknown, callback?: unknown) {
  validateNumber(size, "size", 0, MAX_SIZE);
  const make = () => adopt(fillRandom(new Uint8Array(size)));
  return callback === undefined ? make() : callBack(callback, () => [make()]);
}

/** The offset and the size count the buffer's elements. */
function regionOf(buffer: unknown, offset: unknown, size: unknown): Uint8Array {
  const bytes = bytesOf(buffer);
  if (!bytes) throw errors().invalidArgType("buf", ["ArrayBuffer", "ArrayBufferView"], buffer);
  const unit = (buffer as Partial<Uint8Array>).BYTES_PER_ELEMENT ?? 1;
  validateNumber(offset, "offset");
  validateNumber(offset * unit, "offset", 0, bytes.length);
  const start = Math.trunc(offset * unit);
  if (size === undefined) return view(bytes, start, bytes.length);
  validateNumber(size, "size");
  validateNumber(size * unit, "size", 0, MAX_SIZE);
  const end = start + size * unit;
  if (end > bytes.length) throw errors().outOfRange("size + offset", `<= ${bytes.length}`, end);
  return view(bytes, start, Math.trunc(end));
}

export function randomFillSync(buffer: unknown, offset: unknown = 0, size?: unknown) {
  fillRandom(regionOf(buffer, offset, size));
  return buffer;
}

export function randomFill(buffer: unknown, offset?: unknown, size?: unknown, callback?: unknown): undefined {
  if (typeof offset === "function") return randomFill(buffer, 0, undefined, offset);
  if (typeof size === "function") return randomFill(buffer, offset, undefined, size);
  const region = regionOf(buffer, offset ?? 0, size);
  return callBack(callback, () => {
    fillRandom(region);
    return [buffer];
  });
}

function validateSafeInteger(value: unknown, name: string): asserts value is number {
  if (!Number.isSafeInteger(value)) throw errors().invalidArgType(name, "a safe integer", value);
}

function drawBelow(range: number): number {
  // Draws from the last, partial run of `range` values would favour the low results.
  const limit = DRAWS - (DRAWS % range);
  for (;;) {
    const draw = fillRandom(new Uint8Array(6)).reduce((sum, byte) => sum * 256 + byte, 0);
    if (draw < limit) return draw % range;
  }
}

export function randomInt(min: unknown, max?: unknown, callback?: unknown): number | undefined {
  const hasMin = max !== undefined && typeof max !== "function";
  const [low, high, done] = hasMin ? [min, max, callback] : [0, min, max];
  if (done !== undefined) validateFunction(done, "callback");
  validateSafeInteger(low, "min");
  validateSafeInteger(high, "max");
  if (high <= low) throw errors().outOfRange("max", `greater than the value of "min" (${low})`, high);
  if (high - low >= DRAWS)
    throw errors().outOfRange(hasMin ? "max - min" : "max", `<= ${DRAWS - 1}`, high - low);
  const value = low + drawBelow(high - low);
  return done === undefined ? value : callBack(done, () => [value]);
}

function checkUuidOptions(options: unknown = {}): void {
  validateObject(options, "options");
  validateBoolean((options as Options).disableEntropyCache ?? false, "options.disableEntropyCache");
}

export function randomUUID(options?: unknown): string {
  checkUuidOptions(options);
  return randomUuid();
}

export function randomUUIDv7(options?: unknown): string {
  checkUuidOptions(options);
  const bytes = fillRandom(new Uint8Array(16));
  for (let index = 5, time = Date.now(); index >= 0; index--, time = Math.floor(time / 256)) {
    bytes[index] = time % 256;
  }
  return formatUuid(bytes, 7);
}
