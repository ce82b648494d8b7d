// Where hardened code goes once a guest has changed a built-in; see scripts/lib/harden.mjs.
// This unit is not itself rewritten, so it calls no built-in by name and iterates only by index.

import {
  apply,
  define,
  defineProperty,
  getOwnPropertyDescriptor,
  getPrototypeOf,
  table,
} from "../core/index.js";

type Method = (this: unknown, ...args: unknown[]) => unknown;
type Members = Record<PropertyKey, unknown>;

/** The objects whose functions the bootstrap saved, those functions, and the place of each. */
declare const $owners: Members[];
declare const $saved: (Method | undefined)[];
declare const $slots: [owner: number, key: PropertyKey][];
declare const $descriptorFields: string[];

const ownerOf = (slot: number) => $owners[$slots[slot]?.[0] as number] as Members;
const keyOf = (slot: number) => $slots[slot]?.[1] as PropertyKey;

const slotsByKey = table<Record<number, number | undefined>>();
for (let slot = 0; slot < $slots.length; slot++) {
  const key = keyOf(slot) as string;
  slotsByKey[key] ??= table();
  slotsByKey[key][$slots[slot]?.[0] as number] = slot;
}

/** What `receiver[key]` was before the guest ran, if the receiver gets it from a built-in object. */
function original(receiver: unknown, key: PropertyKey): Method | undefined {
  const slots = slotsByKey[key as string];
  for (let object: object | null = Object(receiver); object && slots; object = getPrototypeOf(object)) {
    for (const owner in slots) {
      if ($owners[owner as unknown as number] === object)
        return $saved[slots[owner as unknown as number] as number];
    }
    if (getOwnPropertyDescriptor(object, key)) break;
  }
  return undefined;
}

/** Sets a property as it was described, unless the guest has made that impossible. */
function restore(owner: object, key: PropertyKey, descriptor: PropertyDescriptor | undefined): void {
  try {
    if (descriptor) defineProperty(owner, key, { __proto__: null, ...descriptor } as object);
    else delete (owner as Members)[key];
  } catch {
    // It is frozen, and stays the guest's.
  }
}

/** Does `action` with every replaced built-in put back, and descriptors inheriting nothing, for the while. */
export function pristinely<Result>(action: () => Result): Result {
  const undo = table<() => void>();
  let changes = 0;
  const change = (owner: object, key: PropertyKey, ours?: PropertyDescriptor) => {
    const theirs = getOwnPropertyDescriptor(owner, key);
    undo[changes++] = () => restore(owner, key, theirs);
    restore(owner, key, ours);
  };
  for (let index = 0; index < $descriptorFields.length; index++) {
    const field = $descriptorFields[index] as string;
    if (field in Object.prototype) change(Object.prototype, field);
  }
  for (let slot = 0; slot < $slots.length; slot++) {
    const value = $saved[slot];
    if (!value || ownerOf(slot)[keyOf(slot)] === value) continue;
    change(ownerOf(slot), keyOf(slot), { value, writable: true, configurable: true });
  }
  try {
    return action();
  } finally {
    while (changes > 0) undo[--changes]?.();
  }
}

/** A function that calls `builtin` pristinely. */
export function pristineForm(builtin: Method): Method {
  return (...args) => pristinely(() => apply(builtin, undefined, args));
}

/** Assigns, even where a frozen prototype has a property of that name. */
export function override(target: Members, key: PropertyKey, value: unknown): void {
  let holder: object | null = target;
  while (holder && !getOwnPropertyDescriptor(holder, key)) holder = getPrototypeOf(holder);
  if (holder && holder !== target && getOwnPropertyDescriptor(holder, key)?.writable === false)
    define(target, key, value);
  else target[key] = value;
}

/** `Object.assign` of these arguments, by way of `override`. */
export function assign(args: Members[]): unknown {
  const target = args[0] as Members;
  const ownKeys = original(Reflect, "ownKeys") as Method;
  for (let index = 1; index < args.length; index++) {
    const source: Members = { ...args[index] };
    const keys = ownKeys(source) as PropertyKey[];
    for (let at = 0; at < keys.length; at++)
      override(target, keys[at] as PropertyKey, source[keys[at] as PropertyKey]);
  }
  return target;
}

/** Something on which calling `key` does what it did on `receiver` before the guest ran. */
export function detour(receiver: unknown, key: string, isIndirect: boolean): unknown {
  const method = receiver == null ? undefined : original(receiver, key);
  if (!method) return receiver;
  const call = (args: unknown[]) => apply(method, receiver, args);
  // Its iterator would look `exec` up at each step, by when the guest's is back.
  if (key === "matchAll") {
    return { matchAll: (...args: unknown[]) => pristinely(() => [...(call(args) as unknown[])].values()) };
  }
  return { [key]: (...args: unknown[]) => (isIndirect ? pristinely(() => call(args)) : call(args)) };
}

/** Something that iterates as `iterable` did before the guest ran. */
export function iterate(iterable: unknown, areItemsIterated: boolean): unknown {
  if (iterable == null) return iterable;
  const call = (receiver: unknown, key: PropertyKey) =>
    apply(original(receiver, key) ?? ((receiver as Members)[key] as Method), receiver, []);
  const iterator = call(iterable, Symbol.iterator) as Partial<Iterator<unknown>>;
  const next = () => {
    const step = call(iterator, "next") as IteratorResult<unknown>;
    return areItemsIterated && !step.done ? { done: false, value: iterate(step.value, false) } : step;
  };
  const steps = { next, return: () => iterator.return?.() ?? {}, [Symbol.iterator]: () => steps };
  return steps;
}

/** Something whose `Symbol.iterator` is as that of `value` was before the guest ran. */
export function asIterable(value: unknown): unknown {
  if (value == null || !original(value, Symbol.iterator)) return value;
  return { [Symbol.iterator]: () => iterate(value, false) };
}

/** Resolving with a promise calls its `then`, so this gives the promise the original as its own. */
export function adoptable(value: unknown): unknown {
  const then = value != null && original(value, "then");
  if (then) restore(value, "then", { value: then, writable: true, configurable: true });
  return value;
}

/** Something to construct in place of `Map` or its kin, which fill themselves through built-ins. */
export function collection(Class: new (items: unknown, more?: unknown) => object): unknown {
  // biome-ignore lint/complexity/useArrowFunction: it is called with `new`.
  return function (items: unknown, more?: unknown) {
    return pristinely(() => new Class(items, more));
  };
}
