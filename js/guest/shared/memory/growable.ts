// Counts resizable and growable buffers against the ceiling. Each is charged for the most that it has held.

import { apply, intrinsic, settings } from "../../core/index.js";
import { charge } from "./charge.js";

/** Each has a mapping of its own, however small it is, and a process may have only so many. */
const MAPPING_BYTES = 64 << 10;

const growableLength = intrinsic("growableLength");
/** A buffer's charges last as long as its account, which can pass to another buffer. */
const accounts = new WeakMap<object, { paid: number }>();

function chargeUpTo(buffer: object, length: number): void {
  const account = accounts.get(buffer) ?? { paid: -MAPPING_BYTES };
  if (!(length > account.paid)) return;
  charge(account, length - account.paid);
  account.paid = length;
  accounts.set(buffer, account);
  settings.hasGrowableBuffers = true;
}

/** Its pages are untouched so far, so a buffer that is refused has cost nothing. */
export function charged<Buffer>(buffer: Buffer): Buffer {
  const length = growableLength(buffer);
  if (length !== undefined) chargeUpTo(buffer as object, length);
  return buffer;
}

/** `to` has the memory of `from`, which is now detached. */
export function moveCharge(from: ArrayBuffer, to: ArrayBuffer): void {
  const account = accounts.get(from);
  if (account && accounts.delete(from)) accounts.set(to, account);
}

/** A resizable buffer with these contents. `bytes` is detached, so that its memory can go at once. */
export function resizableFrom(bytes: Uint8Array, maxByteLength: number): ArrayBuffer {
  const buffer = charged(new ArrayBuffer(bytes.length, { maxByteLength }));
  new Uint8Array(buffer).set(bytes);
  intrinsic("moveBuffer")(bytes.buffer as ArrayBuffer);
  return buffer;
}

/** Calls `resize`, `grow` or `transfer`, having charged for the new length first. */
export function change(
  buffer: ArrayBufferLike,
  method: (length?: number) => unknown,
  given: unknown,
): unknown {
  const length = given === undefined ? undefined : Number(given);
  const isPossible =
    length !== undefined && growableLength(buffer) !== undefined && length <= buffer.maxByteLength;
  if (isPossible) chargeUpTo(buffer, length);
  const result = charged(apply(method, buffer, [length]));
  charged(buffer);
  return result;
}

/** Charges the buffers in a fresh clone, which V8 made without a constructor. A clone has no getters. */
export function chargeWithin(clone: unknown): void {
  const reached = new Set([clone]);
  for (const value of reached) {
    if (typeof value !== "object" || value === null) continue;
    charged(value);
    if (ArrayBuffer.isView(value)) reached.add(value.buffer);
    else
      for (const key of Reflect.ownKeys(value))
        reached.add(Reflect.getOwnPropertyDescriptor(value, key)?.value);
    for (const item of intrinsic("previewEntries")(value)?.[0] ?? []) reached.add(item);
  }
}
