// The set operations of ES2025, for Node 20. The standard has them walk the smaller side, which shows in the order.

import { uncurry } from "../../core/index.js";
import { requireCallback, requireObject, stepsOf } from "./checks.js";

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

export const methods = {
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
