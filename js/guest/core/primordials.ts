// Built-in functions as they were before any guest code ran, since a guest may replace them.

const { bind, call } = Function.prototype;

/** Makes a method into a function that takes its receiver first. */
export const uncurry: <This, Args extends unknown[], Result>(
  method: (this: This, ...args: Args) => Result,
) => (receiver: This, ...args: Args) => Result = bind.bind(call);

export const { apply, construct, ownKeys } = Reflect;
export const { isView } = ArrayBuffer;
export const { defineProperty, freeze, getOwnPropertyDescriptor, getPrototypeOf, keys } = Object;
export const errorToString = uncurry(Error.prototype.toString);
export const charCodeAt = uncurry(String.prototype.charCodeAt);
export const indexOf = uncurry(String.prototype.indexOf);
export const lastIndexOf = uncurry(String.prototype.lastIndexOf);
export const slice = uncurry(String.prototype.slice);
export const weakGet: <Value>(map: WeakMap<object, Value>, key: object) => Value | undefined = uncurry(
  WeakMap.prototype.get,
);
export const weakSet: <Value>(map: WeakMap<object, Value>, key: object, value: Value) => void = uncurry(
  WeakMap.prototype.set,
);

/** Sets a property as a class field is set, which no setter on a prototype can intercept. */
export function define(target: object, key: PropertyKey, value: unknown, enumerable = true): void {
  const descriptor = { __proto__: null, value, enumerable, writable: true, configurable: true };
  defineProperty(target, key, descriptor);
}

/** A map from strings or numbers, with no methods for a guest to replace. */
export function table<Value>(): Record<string | number, Value | undefined> {
  return { __proto__: null } as unknown as Record<string, Value>;
}

/** An array of its arguments. V8 fills an array literal far more slowly in code that runs once. */
export const list = (...items: unknown[]): unknown[] => items;
