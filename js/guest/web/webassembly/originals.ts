// The engine's own functions, which count nothing, and so must never reach the guest.

import {
  apply,
  define,
  defineProperty,
  engineWasm,
  getOwnPropertyDescriptor,
  keys,
  settings,
  weakGet,
  weakSet,
} from "../../core/index.js";

export interface Original {
  new (...args: unknown[]): object;
  (this: unknown, ...args: unknown[]): unknown;
  prototype: Record<string, unknown>;
}

const originals = new WeakMap<object, true>();

// They are not strict functions, so a frame of a stack trace would give them away.
settings.isHidden = (callee) => weakGet(originals, callee) === true;

/** A method, a getter or a class. */
export function original(owner: object, name: string): Original {
  const descriptor = getOwnPropertyDescriptor(owner, name) as PropertyDescriptor;
  const found = getOwnPropertyDescriptor(descriptor, "get")?.value ?? descriptor.value;
  weakSet(originals, found, true);
  return found;
}

/** Puts a class in the place of the engine's, with the same prototype. A proxy would show its target to `inspect`. */
export function replaceClass(
  name: string,
  Class: Original,
  make: (first: unknown, second: unknown, newTarget: Original) => object,
): void {
  function Guarded(first: unknown, second: unknown = undefined) {
    // Without `new`, the original only throws.
    return new.target ? make(first, second, new.target as never) : apply(Class, undefined, []);
  }
  defineProperty(Guarded, "name", { __proto__: null, value: name } as PropertyDescriptor);
  defineProperty(Guarded, "prototype", {
    __proto__: null,
    value: Class.prototype,
    writable: false,
  } as PropertyDescriptor);
  const statics = keys(Class);
  for (let at = 0; at < statics.length; at++) {
    const key = statics[at] as string;
    define(Guarded, key, getOwnPropertyDescriptor(Class, key)?.value);
  }
  define(Class.prototype, "constructor", Guarded, false);
  define(engineWasm, name, Guarded, false);
}
