// The Web IDL conversions that the fetch classes share. Node's throw plain `TypeError`s, with no code.

import { define, defineProperty } from "../../core/index.js";

const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;

export function isToken(text: string): boolean {
  return TOKEN.test(text);
}

export function isObject(value: unknown): value is object {
  return (typeof value === "object" && value !== null) || typeof value === "function";
}

export function requireCount(given: ArrayLike<unknown>, count: number, caller: string): void {
  if (given.length >= count) return;
  const required = `${count} argument${count > 1 ? "s" : ""} required`;
  throw new TypeError(`${caller}: ${required}, but ${given.length} found.`);
}

export function toByteString(value: unknown): string {
  const text = `${value}`;
  const index = text.search(/[\u0100-\uffff]/);
  if (index < 0) return text;
  const culprit = `the character at index ${index} has a value of ${text.charCodeAt(index)}`;
  throw new TypeError(
    `Cannot convert argument to a ByteString because ${culprit} which is greater than 255.`,
  );
}

export function toDictionary<Fields extends object>(value: Fields | null | undefined, caller: string) {
  if (value === undefined || value === null || isObject(value)) return (value ?? {}) as Partial<Fields>;
  throw new TypeError(`${caller}: the options must be an object, not ${typeof value}.`);
}

type PairsOf<Owner, Value> = (owner: Owner) => readonly (readonly [string, Value])[];

/** Gives a class `keys`, `values`, `entries`, `forEach` and iteration, which see changes as they are made. */
export function defineIteration<Owner extends object, Value>(
  Class: { prototype: Owner },
  name: string,
  pairsOf: PairsOf<Owner, Value>,
): void {
  class PairIterator {
    readonly #owner: Owner;
    readonly #part: 0 | 1 | undefined;
    #index = 0;

    constructor(owner: Owner, part?: 0 | 1) {
      pairsOf(owner);
      this.#owner = owner;
      this.#part = part;
    }

    next(): IteratorResult<unknown> {
      const pair = pairsOf(this.#owner)[this.#index];
      if (!pair) return { value: undefined, done: true };
      this.#index++;
      return { value: this.#part === undefined ? [pair[0], pair[1]] : pair[this.#part], done: false };
    }
  }
  const { prototype } = PairIterator;
  Object.setPrototypeOf(prototype, Object.getPrototypeOf(Object.getPrototypeOf([].values())));
  Reflect.deleteProperty(prototype, "constructor");
  defineProperty(prototype, Symbol.toStringTag, { value: `${name} Iterator`, configurable: true });

  const methods = {
    keys(this: Owner) {
      return new PairIterator(this, 0);
    },
    values(this: Owner) {
      return new PairIterator(this, 1);
    },
    entries(this: Owner) {
      return new PairIterator(this);
    },
    forEach(this: Owner, visit: (value: Value, key: string, owner: Owner) => void, receiver = undefined) {
      if (typeof visit !== "function")
        throw new TypeError(`${name}.forEach: the callback is not a function.`);
      for (let index = 0, pair = pairsOf(this)[0]; pair; pair = pairsOf(this)[++index]) {
        Reflect.apply(visit, receiver, [pair[1], pair[0], this]);
      }
    },
  };
  Object.assign(Class.prototype, methods);
  define(Class.prototype, Symbol.iterator, methods.entries, false);
}
