// The guest's side of the loader: defines what V8 cannot compile from text, and evaluates ES modules.

import { intrinsic, op } from "./engine.js";
import { getOwnPropertyDescriptor, indexOf, keys, ownKeys, slice, table } from "./primordials.js";
import { hostFunction } from "./requests.js";
import { settings } from "./settings.js";
import { isLoaded, load } from "./units.js";

/** A module that V8 has no text for, and the exports that the loader knows of. */
export type Leaf = [kind: "builtin" | "host" | "part" | "required", name: string, exports?: string[]];

export interface Entry {
  isCommonJs: boolean;
  /** Gives what CommonJS returned, or the promise of an ES module's evaluation. */
  run(): unknown;
  /** An ES module's exports. What it returned at its top level is `"<return>"`. */
  namespace(): Record<string, unknown>;
}

const defined = table<Leaf>();
/** The part of a host module that the entry got. A later importer gets the whole, with the same functions. */
const parts = table<Record<string, unknown>>();

const commonJs = () => load<typeof import("../node/module/commonjs.js")>("node/module/commonjs");

/** A built-in's unit has the module as its default export, as `require` gives it. */
export function builtin(name: string): Record<string, unknown> {
  const colon = indexOf(name, ":");
  const bare = slice(name, colon + 1);
  const unit = `${slice(name, 0, colon)}/${bare}`;
  if (!isLoaded(unit) && op<boolean>("module.isStandIn", bare)) {
    return load<typeof import("../node/stand-ins.js")>("node/stand-ins").standIn(bare);
  }
  return load<{ default: Record<string, unknown> }>(unit).default;
}

/** Gives whether the module, or one that it imports, awaits at its top level. Throws if it does not link. */
export function link(name: string, leaves: Leaf[]): boolean {
  for (let index = 0; index < leaves.length; index++) {
    const leaf = leaves[index] as Leaf;
    const known = defined[leaf[1]];
    if (known && known[0] !== "part") continue;
    leaf[2] ??= keys(builtin(leaf[1]));
    if (leaf[0] === "builtin" || leaf[0] === "required") leaf[2][leaf[2].length] = "default";
    intrinsic("defineModule")(leaf[1], leaf[2]);
    defined[leaf[1]] = leaf;
  }
  return intrinsic("linkModule")(name);
}

/** Called when a leaf's turn to be evaluated has come. */
export function exportsOf(name: string): object {
  const leaf = defined[name] as Required<Leaf>;
  if (leaf[0] === "required") return commonJs().exportsForImport(name, leaf[2]);
  const exports = table<unknown>();
  const module = leaf[0] === "builtin" ? builtin(name) : undefined;
  const part = parts[name];
  for (let index = 0; index < leaf[2].length; index++) {
    const key = leaf[2][index] as string;
    exports[key] = module ? module[key] : (part?.[key] ?? hostFunction(name, key));
  }
  if (leaf[0] === "part") parts[name] = exports;
  exports.default = module;
  return exports;
}

/**
 * Loads the entry and its static imports, and runs none of it. If one cannot be loaded, this agent ends.
 * It throws if they do not link, which fails a run that has started.
 */
export function linkEntry(): Entry {
  const {
    0: name,
    1: isCommonJs,
    2: leaves,
    3: logs,
  } = op<[string, boolean, Leaf[], boolean]>("module.entry");
  // A place in the code that first finds a global still lazy takes V8's slow path for good.
  if (logs) getOwnPropertyDescriptor(globalThis, "console");
  settings.entry = name;
  const namespace = () => intrinsic("moduleNamespace")(name);
  let exported: string[] | undefined;
  try {
    if (!isCommonJs) link(name, leaves);
    // The last key is the namespace's `Symbol.toStringTag`.
    if (!isCommonJs && settings.profile === "workers")
      exported = ownKeys(namespace()).slice(0, -1) as string[];
  } finally {
    op("module.linked", exported);
  }
  const run = () => (isCommonJs ? commonJs().runMain(name) : intrinsic("evaluateModule")(name));
  return { isCommonJs, run, namespace };
}

export async function importDynamically(referrer: unknown, specifier: string): Promise<unknown> {
  // So that no module is evaluated in the middle of its importer.
  await undefined;
  const found = op<[string, Leaf[]]>(
    "module.import",
    typeof referrer === "string" ? referrer : "",
    specifier,
  );
  link(found[0], found[1]);
  await intrinsic("evaluateModule")(found[0]);
  return intrinsic("moduleNamespace")(found[0]);
}
