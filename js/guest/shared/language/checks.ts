type Callback = (...args: unknown[]) => unknown;

export function requireCallback(value: unknown, caller: string): asserts value is Callback {
  if (typeof value !== "function") throw new TypeError(`${caller} needs a function, not ${typeof value}`);
}

export function requireObject(value: unknown, caller: string): asserts value is object {
  if (Object(value) !== value) throw new TypeError(`${caller} needs an object, not ${typeof value}`);
}

/** Lets `for…of` walk a bare iterator, and close it on leaving early. */
export const stepsOf = (iterator: object): Iterable<unknown> => ({
  [Symbol.iterator]: () => iterator as Iterator<unknown>,
});
