// The static methods of ES2024 and `Array.fromAsync`, for Node 20.

import { define } from "../../core/index.js";
import { requireCallback } from "./checks.js";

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
