// What the V8 of Node 20 lacks and models write all the time. Each method is loaded when it is first called.

import { apply, defineProperty } from "./primordials.js";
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

export function completeLanguage(): void {
  // A V8 with `Iterator` has all of these. Its helpers are not added, since that costs about 5% of the runs a second.
  if ("Iterator" in globalThis) return;
  add(Object, "ofObject", 2, "groupBy");
  add(Map, "ofMap", 2, "groupBy");
  add(Array, "ofArray", 1, "fromAsync");
  add(Promise, "ofPromise", 0, "withResolvers");
  const ofSets = "union intersection difference symmetricDifference isSubsetOf isSupersetOf isDisjointFrom";
  add(Set.prototype, "ofSets", 1, ofSets);
}
