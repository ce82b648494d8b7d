// The comparisons behind `assert.deepEqual`, its strict and partial forms, and `util.isDeepStrictEqual`.

import { intrinsic } from "../core/index.js";
import { isError, isObject, types } from "./types.js";

/** "partial" asks only that the first value hold all that the second does. */
export type Mode = "loose" | "strict" | "strict-but-for-prototypes" | "partial";

type Bag = Record<PropertyKey, unknown>;

const brandOf = intrinsic("brandOf");
const ownNonIndexKeys = intrinsic("ownNonIndexKeys");

const BOXES: Record<string, { prototype: { valueOf(): unknown } } | undefined> = {
  BigIntObject: BigInt,
  BooleanObject: Boolean,
  Date,
  NumberObject: Number,
  StringObject: String,
  SymbolObject: Symbol,
};

const isEnumerable = (owner: object, key: PropertyKey) =>
  Object.prototype.propertyIsEnumerable.call(owner, key);
const tagOf = (value: object) => Object.prototype.toString.call(value);

const enumerableKeysOf = (owner: object) => Reflect.ownKeys(owner).filter((key) => isEnumerable(owner, key));

/** The keys of a list that are not indexes. The engine cannot tell them apart behind a proxy. */
function namedKeysOf(list: object): PropertyKey[] {
  if (!types.isProxy(list)) return ownNonIndexKeys(list, true);
  return enumerableKeysOf(list).filter((key) => typeof key === "symbol" || key !== `${Number(key) >>> 0}`);
}

/** A proxy is compared as the object that it poses as. */
function kindOf(value: object): string | undefined {
  if (Array.isArray(value)) return "Array";
  if (isError(value)) return "Error";
  const brand = brandOf(value);
  return brand === "Proxy" ? undefined : brand;
}

function bytesOf(value: object): Uint8Array {
  return ArrayBuffer.isView(value)
    ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
    : new Uint8Array(value as ArrayBuffer);
}

export function isLooselyEqual(a: unknown, b: unknown): boolean {
  // biome-ignore lint/suspicious/noDoubleEquals: this is the loose comparison
  return a == b || (Number.isNaN(a) && Number.isNaN(b));
}

class Comparison {
  readonly #mode: Mode;
  /** The objects being compared on each side, with how deep they are, so that cycles end. */
  readonly #openLeft = new Map<object, number>();
  readonly #openRight = new Map<object, number>();

  constructor(mode: Mode) {
    this.#mode = mode;
  }

  equal(a: unknown, b: unknown): boolean {
    if (!isObject(a) || !isObject(b)) {
      return this.#mode === "loose" ? !isObject(a) && !isObject(b) && isLooselyEqual(a, b) : Object.is(a, b);
    }
    if (a === b) return true;
    if (this.#mode === "strict" && Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
    const kind = kindOf(a);
    if (kind !== kindOf(b) || tagOf(a) !== tagOf(b)) return false;

    const left = this.#openLeft.get(a);
    const right = this.#openRight.get(b);
    if (left !== undefined && right !== undefined) return left === right;
    const depth = this.#openLeft.size + this.#openRight.size;
    this.#openLeft.set(a, depth);
    this.#openRight.set(b, depth);
    const isEqual = this.#sameContents(kind, a, b) && this.#sameProperties(kind, a, b);
    if (left === undefined) this.#openLeft.delete(a);
    else this.#openLeft.set(a, left);
    if (right === undefined) this.#openRight.delete(b);
    else this.#openRight.set(b, right);
    return isEqual;
  }

  #fits(actual: number, expected: number): boolean {
    return this.#mode === "partial" ? actual >= expected : actual === expected;
  }

  #sameContents(kind: string | undefined, a: Bag, b: Bag): boolean {
    switch (kind) {
      case "Array":
        return this.#sameItems(a as unknown as unknown[], b as unknown as unknown[]);
      case "TypedArray":
        return this.#sameNumbers(a as unknown as Uint8Array, b as unknown as Uint8Array);
      case "DataView":
      case "ArrayBuffer":
      case "SharedArrayBuffer":
        return this.#sameNumbers(bytesOf(a), bytesOf(b));
      case "Set":
      case "Map":
        return this.#sameEntries(a as unknown as Set<unknown>, b as unknown as Set<unknown>);
      case "RegExp":
        return a.source === b.source && a.flags === b.flags && a.lastIndex === b.lastIndex;
      case "Error":
        return ["name", "message", "cause", "errors"].every(
          (key) => (this.#mode === "partial" && !b[key]) || this.equal(a[key], b[key]),
        );
      case "WeakMap":
      case "WeakSet":
      case "Promise":
        return false;
      case undefined:
        return this.#sameHiddenState(a, b);
      default: {
        const unbox = BOXES[kind]?.prototype.valueOf;
        return !unbox || Object.is(unbox.call(a), unbox.call(b));
      }
    }
  }

  /** For the classes that keep their state in private fields. */
  #sameHiddenState(a: Bag, b: Bag): boolean {
    if (types.isKeyObject(a)) return (a as { equals(other: unknown): boolean }).equals(b);
    if (types.isCryptoKey(a)) return false;
    return tagOf(a) !== "[object URL]" || a.href === b.href;
  }

  #sameNumbers(a: Uint8Array, b: Uint8Array): boolean {
    if (this.#mode === "partial") return this.#holdsInOrder(a, b);
    if (a.length !== b.length) return false;
    for (let index = 0; index < a.length; index++) {
      if (this.#mode === "loose" ? a[index] !== b[index] : !Object.is(a[index], b[index])) return false;
    }
    return true;
  }

  #sameItems(a: unknown[], b: unknown[]): boolean {
    if (!this.#fits(a.length, b.length)) return false;
    if (this.#mode === "partial") return this.#holdsInOrder(a.filter(isAny), b.filter(isAny));
    for (let index = 0; index < a.length; index++) {
      // With a hole, the length says nothing of how many items there are.
      if (!Object.hasOwn(a, index)) return this.#sameValuesAt(Object.keys(a), Object.keys(b), a, b);
      if (!Object.hasOwn(b, index) || !this.equal(a[index], b[index])) return false;
    }
    return true;
  }

  #holdsInOrder(whole: ArrayLike<unknown>, part: ArrayLike<unknown>): boolean {
    let found = 0;
    for (let index = 0; index < whole.length && found < part.length; index++) {
      if (this.equal(whole[index], part[found])) found++;
    }
    return found === part.length;
  }

  /** Entries with the same key pair off at once, and the rest by search. A set's value is its key. */
  #sameEntries(a: Set<unknown> | Map<unknown, unknown>, b: Set<unknown> | Map<unknown, unknown>): boolean {
    if (!this.#fits(a.size, b.size)) return false;
    const isMap = types.isMap(a);
    const spare = new Map(a.entries());
    const wanted = [...b.entries()].filter(
      ([key, value]) => !(spare.has(key) && this.equal(spare.get(key), value) && spare.delete(key)),
    );
    return wanted.every(([key, value]) => {
      if (this.#mode !== "loose" && !isObject(key)) return false;
      for (const [spareKey, spareValue] of spare) {
        if (this.equal(spareKey, key) && (!isMap || this.equal(spareValue, value))) {
          return spare.delete(spareKey);
        }
      }
      return false;
    });
  }

  #sameProperties(kind: string | undefined, a: Bag, b: Bag): boolean {
    const keysOf = (owner: object) => {
      const keys = kind === "Array" || kind === "TypedArray" ? namedKeysOf(owner) : enumerableKeysOf(owner);
      return this.#mode === "loose" ? keys.filter((key) => typeof key === "string") : keys;
    };
    return this.#sameValuesAt(keysOf(a), keysOf(b), a, b);
  }

  #sameValuesAt(ours: PropertyKey[], theirs: PropertyKey[], a: object, b: object): boolean {
    if (!this.#fits(ours.length, theirs.length)) return false;
    for (const key of theirs) {
      if (!isEnumerable(a, key) || !this.equal((a as Bag)[key], (b as Bag)[key])) return false;
    }
    return true;
  }
}

/** With `filter`, drops the holes of an array. */
const isAny = () => true;

export function isDeepEqual(actual: unknown, expected: unknown, mode: Mode): boolean {
  return new Comparison(mode).equal(actual, expected);
}
