// Where hardened code goes once a guest has replaced a built-in; see scripts/lib/harden.mjs.
// This unit is not itself rewritten, so it calls no built-in by name and iterates only by index.

import { apply, defineProperty, getOwnPropertyDescriptor, getPrototypeOf, table } from "../core/index.js";

type Method = (this: unknown, ...args: unknown[]) => unknown;
type Members = Record<PropertyKey, unknown>;

/** The objects whose functions the bootstrap saved, those functions, and the place of each. */
declare const $owners: Members[];
declare const $saved: (Method | undefined)[];
declare const $slots: [owner: number, key: PropertyKey][];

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
function restore(slot: number, descriptor: PropertyDescriptor | undefined): void {
  try {
    if (descriptor) defineProperty(ownerOf(slot), keyOf(slot), { __proto__: null, ...descriptor } as object);
    else delete ownerOf(slot)[keyOf(slot)];
  } catch {
    // It is frozen, and stays the guest's.
  }
}

/** Does `action` with every replaced built-in put back for the while. */
export function pristinely<Result>(action: () => Result): Result {
  const replaced = table<{ theirs: PropertyDescriptor | undefined }>();
  for (let slot = 0; slot < $slots.length; slot++) {
    const value = $saved[slot];
    if (!value || ownerOf(slot)[keyOf(slot)] === value) continue;
    replaced[slot] = { theirs: getOwnPropertyDescriptor(ownerOf(slot), keyOf(slot)) };
    restore(slot, { value, writable: true, configurable: true });
  }
  try {
    return action();
  } finally {
    for (const slot in replaced) restore(+slot, replaced[slot]?.theirs);
  }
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
  return { [Symbol.iterator]: () => ({ next, return: () => iterator.return?.() ?? {} }) };
}

/** Something to construct in place of `Map` or its kin, which fill themselves through built-ins. */
export function collection(Class: new (items: unknown, more?: unknown) => object): unknown {
  // biome-ignore lint/complexity/useArrowFunction: it is called with `new`.
  return function (items: unknown, more?: unknown) {
    return pristinely(() => new Class(items, more));
  };
}
