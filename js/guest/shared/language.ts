// What the V8 of Node 20 lacks. The bootstrap adds each of these to its owner.

import { define, uncurry } from "../core/index.js";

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

type Own = Set<unknown>;

const has = uncurry(Set.prototype.has);
const valuesOf = uncurry(Set.prototype.values);
const sizeOf = (set: Own): number => Reflect.get(Set.prototype, "size", set);

/** The argument may be anything with `size`, `has` and `keys`, such as a `Map`. */
function setLike(other: unknown) {
  requireObject(other, "A set operation");
  const { size: given, has: test, keys } = other as Record<string, unknown>;
  const size = Math.trunc(+(given as number));
  if (Number.isNaN(size)) throw new TypeError("A set operation needs a Set, or an object with a size");
  if (size < 0) throw new RangeError("The size of a set cannot be negative");
  requireCallback(test, "The has of a set");
  requireCallback(keys, "The keys of a set");
  return {
    size,
    has: (item: unknown) => !!Reflect.apply(test, other, [item]),
    keys: () => stepsOf(Reflect.apply(keys, other, []) as object),
  };
}

function isAny(items: Iterable<unknown>, test: (item: unknown) => boolean): boolean {
  for (const item of items) if (test(item)) return true;
  return false;
}

export const ofSets = {
  union(this: Own, given: unknown) {
    const result = new Set(valuesOf(this));
    for (const item of setLike(given).keys()) result.add(item);
    return result;
  },
  intersection(this: Own, given: unknown) {
    const other = setLike(given);
    return new Set(
      sizeOf(this) <= other.size
        ? [...valuesOf(this)].filter(other.has)
        : [...other.keys()].filter((item) => has(this, item)),
    );
  },
  difference(this: Own, given: unknown) {
    const other = setLike(given);
    const result = new Set(valuesOf(this));
    for (const item of result.size <= other.size ? [...result].filter(other.has) : other.keys())
      result.delete(item);
    return result;
  },
  symmetricDifference(this: Own, given: unknown) {
    const result = new Set(valuesOf(this));
    for (const item of setLike(given).keys()) {
      if (has(this, item)) result.delete(item);
      else result.add(item);
    }
    return result;
  },
  isSubsetOf(this: Own, given: unknown) {
    const other = setLike(given);
    return sizeOf(this) <= other.size && !isAny(valuesOf(this), (item) => !other.has(item));
  },
  isSupersetOf(this: Own, given: unknown) {
    const other = setLike(given);
    return sizeOf(this) >= other.size && !isAny(other.keys(), (item) => !has(this, item));
  },
  isDisjointFrom(this: Own, given: unknown) {
    const other = setLike(given);
    return sizeOf(this) <= other.size
      ? !isAny(valuesOf(this), other.has)
      : !isAny(other.keys(), (item) => has(this, item));
  },
};

function group(items: Iterable<unknown>, keyOf: unknown, normalize: (key: unknown) => unknown) {
  requireCallback(keyOf, "groupBy");
  const groups = new Map<unknown, unknown[]>();
  let index = 0;
  for (const item of items) {
    const key = normalize(keyOf(item, index++));
    const members = groups.get(key);
    if (members) members.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export const ofMap = {
  groupBy: (items: Iterable<unknown>, keyOf: unknown) => group(items, keyOf, (key) => key),
};

export const ofObject = {
  groupBy(items: Iterable<unknown>, keyOf: unknown) {
    const groups = Object.create(null);
    const toKey = (key: unknown) => (typeof key === "symbol" ? key : `${key}`);
    for (const [key, members] of group(items, keyOf, toKey)) groups[key as PropertyKey] = members;
    return groups;
  },
};

export const ofPromise = {
  withResolvers(this: PromiseConstructor) {
    let settlers = {};
    const promise = new this((resolve, reject) => {
      settlers = { resolve, reject };
    });
    return { promise, ...settlers };
  },
};

export const ofArray = {
  async fromAsync(
    this: unknown,
    items: AsyncIterable<unknown> & ArrayLike<unknown>,
    map: unknown,
    self: unknown,
  ) {
    if (map !== undefined) requireCallback(map, "Array.fromAsync");
    const isIterable = items[Symbol.asyncIterator] != null || Symbol.iterator in Object(items);
    const all = typeof this === "function" && this.prototype ? new (this as ArrayConstructor)() : [];
    let index = 0;
    for await (const item of isIterable ? items : Array.from(items)) {
      define(all, index, map ? await Reflect.apply(map, self, [item, index]) : item);
      index++;
    }
    all.length = index;
    return all;
  },
};
