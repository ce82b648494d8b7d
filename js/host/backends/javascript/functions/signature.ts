// What is known of a host function without calling it.

import type { HostFunction, HostModule, HostModuleFactory } from "../types.js";

/** Draft-07 or 2020-12. */
export type JsonSchema = boolean | { readonly [keyword: string]: unknown };

export interface Signature {
  readonly description: string;
  readonly input: JsonSchema;
  readonly output: JsonSchema | undefined;
}

const signatures = new WeakMap<HostFunction, Signature>();

export function withSignature(fn: HostFunction, signature: Signature): HostFunction {
  signatures.set(fn, signature);
  return fn;
}

/** A plain host function has none. */
export function signatureOf(fn: HostFunction): Signature | undefined {
  return signatures.get(fn);
}

const sources = new WeakMap<object, () => HostModule>();

/**
 * For a module whose exports change, or a factory that can tell them before it is called. `current` gives the same
 * object until they change.
 */
export function withCurrentExports<Module extends HostModule | HostModuleFactory>(
  module: Module,
  current: () => HostModule,
): Module {
  sources.set(module, current);
  return module;
}

export const hasChangingExports = (module: HostModule) => sources.has(module);

/** Nothing for a factory that cannot tell. */
export function currentExports(module: HostModule | HostModuleFactory): HostModule | undefined {
  return sources.get(module)?.() ?? (typeof module === "function" ? undefined : module);
}
