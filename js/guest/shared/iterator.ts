// `Iterator` and its helpers, which the V8 of Node 20 lacks. Loading this adds them.

import { define, iteratorPrototype } from "../core/index.js";
import { requireCallback, requireObject, stepsOf } from "./language.js";

type Source = Iterator<unknown>;
type Callback = (item: unknown, index: number) => unknown;

/** Never throws: a guest may have frozen the prototype, which then keeps answering from `helpers`. */
function addMembers(owner: object, members: object): void {
  for (const key of Reflect.ownKeys(members)) {
    Reflect.defineProperty(owner, key, {
      value: Reflect.get(members, key),
      writable: true,
      configurable: true,
    });
  }
}

function addAccessor(owner: object, key: PropertyKey, value: unknown): void {
  Reflect.defineProperty(owner, key, {
    configurable: true,
    get: () => value,
    set(own: unknown) {
      define(this, key, own);
    },
  });
}

/** Wraps a generator, so that closing it before its first step still closes its source. */
class Helper {
  readonly #source: Source;
  readonly #steps: Generator<unknown, void>;
  #hasStarted = false;

  constructor(source: Source, steps: Generator<unknown, void>) {
    this.#source = source;
    this.#steps = steps;
  }

  next(): IteratorResult<unknown> {
    this.#hasStarted = true;
    return this.#steps.next();
  }

  return(): IteratorResult<unknown> {
    if (!this.#hasStarted) this.#source.return?.();
    this.#hasStarted = true;
    return this.#steps.return();
  }
}

Object.setPrototypeOf(Helper.prototype, iteratorPrototype);
Reflect.deleteProperty(Helper.prototype, "constructor");
addMembers(Helper.prototype, { [Symbol.toStringTag]: "Iterator Helper" });

/** Passes each item, with its index, through `expand`. */
function derive(source: Source, expand: (item: unknown, index: number) => Iterable<unknown>): Helper {
  function* steps() {
    let index = 0;
    for (const item of stepsOf(source)) yield* expand(item, index++);
  }
  return new Helper(source, steps());
}

function countOf(given: number): number {
  const count = Math.trunc(+given);
  if (count >= 0) return count;
  throw new RangeError(`${given} must be positive`);
}

function iteratorOf(value: unknown): Source {
  const iterate = (value as Partial<Iterable<unknown>>)[Symbol.iterator];
  return iterate ? iterate.call(value) : (value as Source);
}

function search(source: Source, test: Callback): { item: unknown } | undefined {
  let index = 0;
  for (const item of stepsOf(source)) if (test(item, index++)) return { item };
  return undefined;
}

export function Iterator(): void {
  if (!new.target || new.target === Iterator)
    throw new TypeError("Abstract class Iterator not directly constructable");
}

Iterator.prototype = iteratorPrototype;

addMembers(Iterator, {
  from(value: unknown) {
    if (typeof value !== "string") requireObject(value, "Iterator.from");
    const source = iteratorOf(value);
    return source instanceof Iterator ? source : derive(source, (item) => [item]);
  },
});

export const helpers = {
  map(this: Source, map: Callback) {
    requireCallback(map, "map");
    return derive(this, (item, index) => [map(item, index)]);
  },
  filter(this: Source, test: Callback) {
    requireCallback(test, "filter");
    return derive(this, (item, index) => (test(item, index) ? [item] : []));
  },
  flatMap(this: Source, map: Callback) {
    requireCallback(map, "flatMap");
    return derive(this, (item, index) => {
      const inner = map(item, index);
      requireObject(inner, "The result of flatMap's function");
      return stepsOf(iteratorOf(inner));
    });
  },
  drop(this: Source, given: number) {
    const count = countOf(given);
    return derive(this, (item, index) => (index < count ? [] : [item]));
  },
  take(this: Source, given: number) {
    let left = countOf(given);
    function* steps(source: Source) {
      if (left === 0) return void source.return?.();
      for (const item of stepsOf(source)) {
        yield item;
        if (--left === 0) return;
      }
    }
    return new Helper(this, steps(this));
  },
  reduce(
    this: Source,
    combine: (total: unknown, item: unknown, index: number) => unknown,
    ...start: unknown[]
  ) {
    requireCallback(combine, "reduce");
    let index = 0;
    for (const item of stepsOf(this)) {
      start[0] = start.length > 0 ? combine(start[0], item, index) : item;
      index++;
    }
    if (start.length === 0) throw new TypeError("Reduce of a done iterator with no initial value");
    return start[0];
  },
  toArray(this: Source) {
    return [...stepsOf(this)];
  },
  forEach(this: Source, visit: Callback) {
    requireCallback(visit, "forEach");
    search(this, (item, index) => void visit(item, index));
  },
  some(this: Source, test: Callback) {
    requireCallback(test, "some");
    return search(this, test) !== undefined;
  },
  every(this: Source, test: Callback) {
    requireCallback(test, "every");
    return search(this, (item, index) => !test(item, index)) === undefined;
  },
  find(this: Source, test: Callback) {
    requireCallback(test, "find");
    return search(this, test)?.item;
  },
};

addMembers(iteratorPrototype, helpers);
// The standard makes these two accessors, which is why `inspect` does not call an iterator an "Iterator".
for (const owner of [helpers, iteratorPrototype]) {
  addAccessor(owner, "constructor", Iterator);
  addAccessor(owner, Symbol.toStringTag, "Iterator");
}
Reflect.setPrototypeOf(iteratorPrototype, Object.prototype);
