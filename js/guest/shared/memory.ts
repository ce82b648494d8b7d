// Counts memory outside the heap against the ceiling, above all that of resizable and growable buffers.
// The ceiling rests on this, so it uses only the built-ins that the bootstrap saved.

import {
  apply,
  getOwnPropertyDescriptor,
  intrinsic,
  isView,
  op,
  ownKeys,
  settings,
  table,
  weakGet,
  weakSet,
} from "../core/index.js";

/** Each has a mapping of its own, however small it is, and a process may have only so many. */
const MAPPING_BYTES = 64 << 10;

const chargeTo = intrinsic("chargeTo");
const growableLength = intrinsic("growableLength");
/** A buffer's charges last as long as its account, which can pass to another buffer. */
const accounts = new WeakMap<object, { paid: number } | undefined>();

/** Counts memory outside the heap against the ceiling until `owner` is collected. Throws if it does not fit. */
export function charge<Owner extends object>(owner: Owner, bytes: number): Owner {
  if (!chargeTo(owner, bytes)) op("memory.refuse");
  return owner;
}

/** Each buffer is charged for the most that it has held. */
function chargeUpTo(buffer: object, length: number): void {
  const account = weakGet(accounts, buffer) ?? { paid: -MAPPING_BYTES };
  if (!(length > account.paid)) return;
  charge(account, length - account.paid);
  account.paid = length;
  weakSet(accounts, buffer, account);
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
  const account = weakGet(accounts, from);
  if (!account) return;
  weakSet(accounts, from, undefined);
  weakSet(accounts, to, account);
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
  // The method drops any fraction.
  if (length !== undefined && length - 1 < (intrinsic("growableLimit")(buffer) ?? -1))
    chargeUpTo(buffer, length);
  const result = charged(apply(method, buffer, [length]));
  charged(buffer);
  return result;
}

/** Charges the buffers in a fresh clone, which V8 made without a constructor. A clone has no getters. */
export function chargeWithin(clone: unknown): void {
  const seen = new WeakMap<object, true>();
  const pending = table<object>();
  let count = 0;
  const reach = (value: unknown) => {
    if (typeof value !== "object" || value === null || weakGet(seen, value)) return;
    weakSet(seen, value, true);
    pending[count++] = value;
  };
  reach(clone);
  while (count > 0) {
    const value = charged(pending[--count] as object);
    if (isView(value)) {
      reach(intrinsic("bufferOfView")(value));
      continue;
    }
    const keys = ownKeys(value);
    for (let at = 0; at < keys.length; at++)
      reach(getOwnPropertyDescriptor(value, keys[at] as string)?.value);
    const items = intrinsic("previewEntries")(value)?.[0] ?? [];
    for (let at = 0; at < items.length; at++) reach(items[at]);
  }
}
