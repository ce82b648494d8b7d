// `Iterator` and the iterator helpers of ES2025, for Node 20.

import { type Callback, requireCallback, requireObject, stepsOf } from "./checks.js";

type Source = globalThis.Iterator<unknown>;

export function Iterator(): void {
  if (!new.target || new.target === Iterator) throw new TypeError("Iterator is abstract: extend it");
}
Object.defineProperty(Iterator, "prototype", {
  value: Object.getPrototypeOf(Object.getPrototypeOf([].keys())),
  writable: false,
});

class Helper extends (Iterator as unknown as ObjectConstructor) {
  #steps: Source;
  /** Until the first step. A generator that has not started closes nothing. */
  #unopened: Source | undefined;

  constructor(steps: Source, source?: Source) {
    super();
    this.#steps = steps;
    this.#unopened = source;
  }

  next() {
    this.#unopened = undefined;
    return this.#steps.next();
  }

  return() {
    const source = this.#unopened;
    this.#unopened = undefined;
    source?.return?.();
    return this.#steps.return?.() ?? { value: undefined, done: true };
  }
}
Object.defineProperty(Helper.prototype, Symbol.toStringTag, { value: "Iterator Helper", configurable: true });

/** The iterator of an iterable, or the value itself. */
function open(value: unknown, caller: string): Source {
  const iterator: unknown = (value as Partial<Iterable<unknown>>)[Symbol.iterator]?.() ?? value;
  requireObject(iterator, caller);
  return iterator as Source;
}

function from(value: unknown): Source {
  const iterator = open(value, "Iterator.from");
  return iterator instanceof Iterator ? iterator : new Helper(iterator);
}
Object.defineProperty(Iterator, "from", { value: from, writable: true, configurable: true });

/** Gives each item of `source` with what `callback` makes of it. The arguments are checked at once. */
function answers(source: Source, callback: unknown, caller: string) {
  requireObject(source, caller);
  requireCallback(callback, caller);
  return (function* (ask: Callback) {
    let index = 0;
    for (const item of stepsOf(source)) yield { item, answer: ask(item, index++) };
  })(callback);
}

function toCount(given: unknown, caller: string): number {
  const count = Math.trunc(+(given as number));
  if (count >= 0) return count;
  throw new RangeError(`${caller} needs a count of 0 or more, not ${given}`);
}

const helper = (source: Source, steps: () => Source) => new Helper(steps(), source);

export const methods = {
  map(this: Source, callback: unknown) {
    const all = answers(this, callback, "map");
    return helper(this, function* () {
      for (const { answer } of all) yield answer;
    });
  },
  filter(this: Source, callback: unknown) {
    const all = answers(this, callback, "filter");
    return helper(this, function* () {
      for (const { item, answer } of all) if (answer) yield item;
    });
  },
  flatMap(this: Source, callback: unknown) {
    const all = answers(this, callback, "flatMap");
    return helper(this, function* () {
      for (const { answer } of all) {
        requireObject(answer, "flatMap");
        for (const item of stepsOf(open(answer, "flatMap"))) yield item;
      }
    });
  },
  take(this: Source, limit: unknown) {
    let left = toCount(limit, "take");
    const source = this;
    return helper(this, function* () {
      if (left === 0) return void source.return?.();
      for (const item of stepsOf(source)) {
        yield item;
        if (--left === 0) return;
      }
    });
  },
  drop(this: Source, limit: unknown) {
    let left = toCount(limit, "drop");
    const source = this;
    return helper(this, function* () {
      for (const item of stepsOf(source)) if (--left < 0) yield item;
    });
  },
  reduce(this: Source, callback: unknown, ...initial: unknown[]) {
    requireCallback(callback, "reduce");
    let total = initial[0];
    let index = 0;
    for (const item of stepsOf(this)) {
      total = index === 0 && initial.length === 0 ? item : callback(total, item, index);
      index++;
    }
    if (index === 0 && initial.length === 0) throw new TypeError("reduce needs an item or an initial value");
    return total;
  },
  toArray(this: Source) {
    return [...stepsOf(this)];
  },
  forEach(this: Source, callback: unknown) {
    for (const _ of answers(this, callback, "forEach"));
  },
  some(this: Source, callback: unknown) {
    for (const { answer } of answers(this, callback, "some")) if (answer) return true;
    return false;
  },
  every(this: Source, callback: unknown) {
    for (const { answer } of answers(this, callback, "every")) if (!answer) return false;
    return true;
  },
  find(this: Source, callback: unknown) {
    for (const { item, answer } of answers(this, callback, "find")) if (answer) return item;
    return undefined;
  },
};
