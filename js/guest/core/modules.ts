// Defines the modules that the gate has approved, as the guest's imports reach them.

import { intrinsic, op } from "./engine.js";
import { define, indexOf, keys, lastIndexOf, slice, table } from "./primordials.js";
import { hostFunction, request } from "./requests.js";
import { settings } from "./settings.js";
import { load } from "./units.js";

type Description = ["script"] | ["json", unknown] | ["host", string[]] | ["builtin"];

const defined = table<true>();

/** A built-in's unit has the module as its default export, as `require` would give it in Node. */
function builtinExports(name: string): object {
  const colon = indexOf(name, ":");
  const module = load<{ default: Record<string, unknown> }>(
    `${slice(name, 0, colon)}/${slice(name, colon + 1)}`,
  ).default;
  const exports = table<unknown>();
  const names = keys(module);
  for (let index = 0; index < names.length; index++)
    exports[names[index] as string] = module[names[index] as string];
  exports.default = module;
  return exports;
}

function hostExports(module: string, names: string[]): object {
  const exports = table<unknown>();
  for (let index = 0; index < names.length; index++) {
    exports[names[index] as string] = hostFunction(module, names[index] as string);
  }
  return exports;
}

/** Defines a module and all that it imports statically. */
function defineGraph(root: string): void {
  const reached = table<string>();
  reached[0] = root;
  for (let next = 0, count = 1; next < count; next++) {
    const name = reached[next] as string;
    if (defined[name]) continue;
    const description = op<Description>("module.describe", name);
    if (description[0] === "script") {
      const imports = intrinsic("compileModule")(name);
      for (let index = 0; index < imports.length; index++) reached[count++] = imports[index];
    } else if (description[0] === "json") intrinsic("defineModule")(name, { default: description[1] });
    else if (description[0] === "host") intrinsic("defineModule")(name, hostExports(name, description[1]));
    else intrinsic("defineModule")(name, builtinExports(name));
    defined[name] = true;
  }
}

/** Throws if the module does not link. The promise settles when it has been evaluated. */
export function evaluate(name: string): Promise<void> {
  defineGraph(name);
  return intrinsic("evaluateModule")(name);
}

export async function importDynamically(referrer: unknown, specifier: string): Promise<unknown> {
  const from = typeof referrer === "string" ? referrer : "";
  // The gate decides every import of a worker's.
  const known = settings.isWorker ? undefined : op<string | undefined>("module.resolve", from, specifier);
  // Always awaited, so that no module is evaluated in the middle of its importer.
  const name = await (known ?? request<string>("import", from, specifier));
  await evaluate(name);
  return intrinsic("moduleNamespace")(name);
}

export function initializeMeta(meta: object, name: string): void {
  if (name[0] !== "/") {
    define(meta, "url", `module:${name}`);
    return;
  }
  let url = "file://";
  for (let start = 0; start < name.length; ) {
    const slash = indexOf(name, "/", start + 1);
    const end = slash === -1 ? name.length : slash;
    url += `/${encodeURIComponent(slice(name, start + 1, end))}`;
    start = end;
  }
  define(meta, "dirname", slice(name, 0, lastIndexOf(name, "/")) || "/");
  define(meta, "filename", name);
  define(meta, "url", url);
}
