import { builtins } from "./builtins.js";
import { intrinsic } from "./engine.js";
import { table } from "./primordials.js";

export const units = table<unknown>();

/**
 * The exports of another file in `js/guest`, named by its path, which is compiled on first use.
 * A static import does the same when the importer loads; call this to put that cost off, or to break a cycle.
 */
export function load<Exports>(name: string): Exports {
  units[name] ??= intrinsic("loadUnit")(name)(load, builtins);
  return units[name] as Exports;
}

export const isLoaded = (name: string) => units[name] !== undefined;
