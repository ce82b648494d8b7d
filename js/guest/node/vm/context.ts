// A new context has built-ins of its own, which must be guarded before the guest can reach them.
// The ceiling rests on this, so it uses only the built-ins that the bootstrap saved.

import {
  define,
  defineProperty,
  engineWasm,
  guardAllocations,
  intrinsic,
  load,
  removeTemporal,
  settings,
} from "../../core/index.js";

export type Global = typeof globalThis;

/** In place of its own, the context gets the main one's, which counts its memory. */
function lend(global: Global, name: string, unit: string): void {
  const accessors = {
    __proto__: null,
    configurable: true,
    get: () => load<Record<string, unknown>>(unit)[name],
    set: (value: unknown) => define(global, name, value, false),
  };
  defineProperty(global, name, accessors);
}

/** Its own would go by the engine's time zone and locale. */
function lendRegion(global: Global): void {
  global.Date = Date.prototype.constructor as DateConstructor;
  global.Number.prototype.toLocaleString = Number.prototype.toLocaleString;
  global.BigInt.prototype.toLocaleString = BigInt.prototype.toLocaleString;
  for (const name of ["localeCompare", "toLocaleLowerCase", "toLocaleUpperCase"] as const)
    define(global.String.prototype, name, String.prototype[name], false);
}

/** Gives the global object of a new context. With no sandbox, that is an ordinary one. */
export function newContext(sandbox: object | undefined, allowsStrings: boolean, allowsWasm: boolean): Global {
  const link: object[] = [];
  const global = intrinsic("newContext")(sandbox && link, allowsStrings);
  if (!global) throw new RangeError("Maximum call stack size exceeded");
  guardAllocations(global);
  removeTemporal(global);
  lend(global, "Intl", "web/intl");
  // Packages expect a new context to have each global of the language that the main one has.
  if (!("Iterator" in global)) lend(global, "Iterator", "shared/iterator");
  delete (global as { WebAssembly?: unknown }).WebAssembly;
  if (engineWasm && allowsWasm) lend(global, "WebAssembly", "web/webassembly");
  if (settings.withDefaults) lendRegion(global);
  if (settings.startedAt !== undefined)
    load<typeof import("../../shared/run-clock.js")>("shared/run-clock").useRunClock(global);
  define(link, 0, sandbox);
  define(link, 1, global);
  return global;
}
