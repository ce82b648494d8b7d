// What the V8 of Node 20 lacks and models write all the time. Each method is loaded when it is first called.

import { intrinsic } from "./engine.js";
import { apply, defineProperty } from "./primordials.js";
import { settings } from "./settings.js";
import { load } from "./units.js";

type Methods = Record<string, (...args: unknown[]) => unknown>;

function add(owner: object, group: string, length: number, names: string): void {
  for (const name of names.split(" ")) {
    const value = {
      [name](this: unknown, _: unknown) {
        const methods = load<Record<string, Methods>>("shared/language")[group] as Methods;
        // biome-ignore lint/complexity/noArguments: with one parameter, most have the right `length` for free.
        return apply(methods[name] as Methods[string], this, arguments);
      },
    }[name] as object;
    if (length !== 1) defineProperty(value, "length", { value: length });
    defineProperty(owner, name, { value, writable: true, configurable: true });
  }
}

export const iteratorPrototype: object = Object.getPrototypeOf(Object.getPrototypeOf([].values()));

const { get } = Reflect;

/** How often `return` may be looked up the slow way. Each destructuring does it, and needs no helper. */
const CHEAP_LOOKUPS = 200;

/**
 * Adding the iterator helpers costs about 5% of the runs a second. So a proxy stands behind the prototype of all
 * iterators until a lookup gets that far, and the unit that it then loads takes it away.
 */
function addIteratorHelpers(): void {
  let lookups = 0;
  const helpers = () => load<typeof import("../shared/iterator.js")>("shared/iterator").helpers;
  const traps = {
    __proto__: null,
    get: (target: object, key: PropertyKey, receiver: unknown) =>
      get(
        key === "return" && (settings.ahead?.isLoading || ++lookups < CHEAP_LOOKUPS) ? target : helpers(),
        key,
        receiver,
      ),
    has: (_: object, key: PropertyKey) => key in helpers(),
  };
  Object.setPrototypeOf(iteratorPrototype, new Proxy({}, traps));
  intrinsic("defineLazyGlobals")("\nshared/iterator Iterator\n");
}

export function completeLanguage(): void {
  // A V8 with `Iterator` has all of these.
  if ("Iterator" in globalThis) return;
  add(Object, "ofObject", 2, "groupBy");
  add(Map, "ofMap", 2, "groupBy");
  add(Array, "ofArray", 1, "fromAsync");
  add(Promise, "ofPromise", 0, "withResolvers");
  const ofSets = "union intersection difference symmetricDifference isSubsetOf isSupersetOf isDisjointFrom";
  add(Set.prototype, "ofSets", 1, ofSets);
  addIteratorHelpers();
}
