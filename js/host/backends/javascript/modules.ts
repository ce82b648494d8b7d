// Checks the `modules` option: source text, objects of host functions, and factories of those.

import { codedError } from "../../base/errors.js";
import { describeValue, isObject } from "../../base/validate.js";
import type { ModuleOption } from "../../native/generated.js";
import { hasChangingExports } from "./functions/signature.js";
import type { HostModule } from "./types.js";

export function moduleOption(key: string, module: unknown): [string, ModuleOption] {
  const refuse = (problem: string) =>
    codedError("ERR_INVALID_OPTION", `The modules entry "${key}" ${problem}.`);
  if (typeof module === "string") {
    if (/^(node:fs(\/promises)?$|runtime:)/.test(key)) throw refuse("is built in, and cannot be replaced");
    if (key.startsWith("ws:")) throw refuse("is source text, but ws: names are for host modules");
    if (/^($|[./]|node:)/.test(key)) {
      throw refuse('has a reserved name: one that is empty or starts with ".", "/" or "node:"');
    }
    return [key, { kind: "source", text: module }];
  }
  if (typeof module !== "function" && !canHaveExports(module)) {
    throw refuse(`must be source text, an object of functions or a factory, not ${show(module)}`);
  }
  if (!/^ws:[A-Za-z0-9][\w.-]*$/.test(key)) {
    throw refuse('is a host module, so it needs a ws:* name of letters, digits, ".", "_" and "-"');
  }
  if (typeof module === "function") return [key, { kind: "factory" }];
  const exports = exportsOf(key, module);
  if (exports.length === 0 && !hasChangingExports(module as HostModule))
    throw refuse("must export a function");
  return [key, { kind: "object", exports }];
}

/** The names that a host module exports, whether it was given or a factory returned it. */
export function exportsOf(key: string, module: unknown): string[] {
  const refuse = (problem: string) =>
    codedError("ERR_INVALID_OPTION", `The host module "${key}" ${problem}.`);
  if (!canHaveExports(module)) throw refuse(`must be an object of functions, not ${show(module)}`);
  return Object.entries(module).map(([name, member]) => {
    // A module that exported `then` would be mistaken for a promise by `import()`.
    if (!/^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u.test(name) || name === "default" || name === "then") {
      throw refuse(
        `cannot export "${name}": an export's name must be an identifier other than "default" and "then"`,
      );
    }
    if (typeof member !== "function")
      throw refuse(`cannot export "${name}": every export must be a function`);
    return name;
  });
}

function isPromise(value: unknown): boolean {
  return Object.prototype.toString.call(value) === "[object Promise]";
}

function canHaveExports(module: unknown): module is object {
  return isObject(module) && !isPromise(module);
}

function show(module: unknown): string {
  return isPromise(module) ? "a promise" : describeValue(module);
}
