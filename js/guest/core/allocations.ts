// Built-ins that can take far more memory than the ceiling before V8 lets anyone interrupt them, or that
// take it where the allocator does not count. This only makes such a run fail early and cleanly.

import { apply, construct, define, defineProperty } from "./primordials.js";
import { settings } from "./settings.js";
import { load } from "./units.js";

type Sized = { length?: unknown };
type Method = (this: unknown, ...args: unknown[]) => unknown;

/** The least that V8 needs for an array's item. */
const ITEM_BYTES = 8;

const { isArray } = Array;

function refuse(what: string): never {
  const limit = `${settings.maxMemoryBytes / 2 ** 20} MB`;
  const error = new RangeError(
    `${what} would pass the memory limit of ${limit}. The maxMemoryMb option raises this limit.`,
  );
  define(error, "code", "ERR_MEMORY_LIMIT");
  throw error;
}

/** `bytes` estimates what a call needs, from values that are read without converting them. */
function guard(
  owner: object,
  name: string,
  bytes: (receiver: never, first: never, second: never) => number,
): void {
  const original = (owner as Record<string, Method | undefined>)[name];
  if (!original) return;
  const guarded = {
    [name](this: unknown, first: never) {
      // biome-ignore lint/complexity/noArguments: with one parameter, most guards have the right `length` for free.
      const args = arguments;
      if (bytes(this as never, first, args[1] as never) > settings.maxMemoryBytes)
        refuse(`This call of ${name}`);
      return apply(original, this, args);
    },
  }[name] as Method;
  if (original.length !== 1) defineProperty(guarded, "length", { value: original.length });
  (owner as Record<string, Method>)[name] = guarded;
}

const numeric = (value: unknown) =>
  typeof value === "number" ? value : typeof value === "string" ? +value : 0;
const textLength = (value: unknown) => (typeof value === "string" ? value.length : 0);
const lengthOf = (items?: Sized) =>
  numeric(typeof items === "object" || typeof items === "string" ? items?.length : 0);
const copyBytes = (items: Sized) => lengthOf(items) * ITEM_BYTES;
const arrayBytes = (array: unknown) => (isArray(array) ? array.length * ITEM_BYTES : 0);

/** Has a buffer that can grow charged for its memory, which V8 maps by itself. */
function chargingGrowable(global: typeof globalThis, name: "ArrayBuffer" | "SharedArrayBuffer"): void {
  const Class: new (...args: never[]) => object = global[name];
  const charging: typeof Class = new Proxy(Class, {
    __proto__: null,
    concealsTarget: true,
    construct(target, args, newTarget) {
      const subclass = newTarget === charging ? target : newTarget;
      if (args.length < 2) return construct(target, args, subclass);
      return growable().charged(construct(target, args, subclass));
    },
  } as ProxyHandler<typeof Class>);
  Class.prototype.constructor = charging;
  (global as Record<string, unknown>)[name] = charging;
}

const growable = () => load<typeof import("../shared/memory.js")>("shared/memory");

function chargingAfter(prototype: object, name: string): void {
  const original = (prototype as Record<string, Method | undefined>)[name];
  if (!original) return;
  (prototype as Record<string, Method>)[name] = {
    [name](this: unknown, length: unknown) {
      return growable().change(this as ArrayBuffer, original, length);
    },
  }[name] as Method;
}

/** For a context that no guest code has seen. The main one's built-ins may have been replaced by now. */
export function guardAllocations(global: typeof globalThis): void {
  const arrays = global.Array.prototype;
  // A range may be a small part of a sparse array.
  guard(arrays, "fill", (array, _, start) => (start === undefined || start === 0 ? arrayBytes(array) : 0));
  guard(arrays, "join", (items, separator) => lengthOf(items) * (textLength(separator) || 1));
  guard(arrays, "toReversed", copyBytes);
  guard(arrays, "toSorted", copyBytes);
  guard(arrays, "toSpliced", copyBytes);
  guard(arrays, "with", copyBytes);
  guard(global.Array, "from", (_, items) => copyBytes(items));

  const strings = global.String.prototype;
  guard(strings, "repeat", (text, count) => textLength(text) * numeric(count));
  guard(strings, "padStart", (_, length) => numeric(length));
  guard(strings, "padEnd", (_, length) => numeric(length));
  guard(
    strings,
    "split",
    (text, separator, limit) => textLength(text) * (separator === "" && limit === undefined ? ITEM_BYTES : 1),
  );

  // Only a text this long can need far more than the ceiling, and looking takes about as long as parsing.
  guard(global.JSON, "parse", (_, text) =>
    textLength(text) > settings.maxMemoryBytes / 16
      ? load<typeof import("../shared/json-cost.js")>("shared/json-cost").jsonCost(text)
      : 0,
  );

  chargingGrowable(global, "ArrayBuffer");
  chargingGrowable(global, "SharedArrayBuffer");
  chargingAfter(global.ArrayBuffer.prototype, "resize");
  chargingAfter(global.ArrayBuffer.prototype, "transfer");
  chargingAfter(global.SharedArrayBuffer.prototype, "grow");
}
