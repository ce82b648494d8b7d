// V8 hands the codec only platform objects, which web streams are not. So each gets a stand-in first.

import { intrinsic } from "../core/index.js";
import { PlatformObject } from "./interface.js";

/** A copy of the containers in `value` with stand-ins in place of `originals`, and the stand-in for each. */
export function withStandIns(value: unknown, originals: object[]): { copy: unknown; standIns: object[] } {
  const standIns = originals.map(() => new PlatformObject());
  const copies = new Map<unknown, unknown>(originals.map((original, index) => [original, standIns[index]]));

  function copyOf(item: unknown): unknown {
    if (typeof item !== "object" || item === null) return item;
    if (copies.has(item)) return copies.get(item);
    const brand = intrinsic("brandOf")(item);
    if (brand === "Map" || brand === "Set") {
      const collection = brand === "Map" ? new Map() : new Set();
      copies.set(item, collection);
      (item as Map<unknown, unknown>).forEach((member, key) => {
        if (collection instanceof Map) collection.set(copyOf(key), copyOf(member));
        else collection.add(copyOf(member));
      });
      return collection;
    }
    if (brand !== undefined || Symbol.toStringTag in item) return item;
    const container = Array.isArray(item) ? new Array(item.length) : Object.create(null);
    copies.set(item, container);
    for (const [key, member] of Object.entries(item)) container[key] = copyOf(member);
    return container;
  }

  return { copy: copyOf(value), standIns };
}
