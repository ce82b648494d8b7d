// Telling binary values apart by what they are, whatever their prototypes say.

import { intrinsic, uncurry } from "../core/index.js";

function typedArrayGetter<Result>(key: PropertyKey) {
  const descriptor = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Uint8Array.prototype), key);
  return uncurry(descriptor?.get as (this: unknown) => Result);
}

/** Such as "Uint8Array", or `undefined` for anything but a typed array. */
export const typedArrayName = typedArrayGetter<string | undefined>(Symbol.toStringTag);
export const typedArrayLength = typedArrayGetter<number>("length");

export function isUint8Array(value: unknown): value is Uint8Array {
  return typedArrayName(value) === "Uint8Array";
}

export function isAnyArrayBuffer(value: unknown): value is ArrayBufferLike {
  const brand = intrinsic("brandOf")(value);
  return brand === "ArrayBuffer" || brand === "SharedArrayBuffer";
}

/** The same memory as bytes, or `undefined` if the value is neither a buffer nor a view. */
export function bytesOf(value: unknown): Uint8Array | undefined {
  if (isUint8Array(value)) return value;
  const isView = ArrayBuffer.isView(value);
  if (!isView && !isAnyArrayBuffer(value)) return undefined;
  // A detached buffer is empty, and refuses a new view.
  if (value.byteLength === 0) return new Uint8Array(0);
  return isView ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength) : new Uint8Array(value);
}

/** Like `subarray`, but makes a plain array whatever the class of `bytes`. Both ends must be in range. */
export function view(bytes: Uint8Array, start: number, end: number): Uint8Array {
  if (start === 0 && end === bytes.length) return bytes;
  return new Uint8Array(bytes.buffer, bytes.byteOffset + start, end - start);
}

/** An index as `slice` takes it, where a negative one counts from the end. */
export function relativeIndex(given: unknown, length: number): number {
  const index = Math.trunc(given as number) || 0;
  return index < 0 ? Math.max(index + length, 0) : Math.min(index, length);
}

/** The result has a buffer of its own. */
export function concat(parts: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}
