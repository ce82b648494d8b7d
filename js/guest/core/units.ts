import { builtins } from "./builtins.js";
import { intrinsic, op } from "./engine.js";
import { table } from "./primordials.js";
import { settings } from "./settings.js";

export const units = table<unknown>();

/**
 * The exports of another file in `js/guest`, named by its path, which is compiled on first use.
 * A static import does the same when the importer loads; call this to put that cost off, or to break a cycle.
 */
export function load<Exports>(name: string): Exports {
  return (units[name] ?? loadFirst(name)) as Exports;
}

export const evaluateUnit = (name: string) => intrinsic("loadUnit")(name)(load, builtins);

function loadFirst(name: string): unknown {
  const { ahead } = settings;
  if (ahead?.isLoading) return ahead.evaluate(name);
  units[name] = ahead ? ahead.take(name) : evaluateUnit(name);
  op("unit.used", name);
  return units[name];
}

export const isLoaded = (name: string) => units[name] !== undefined;
