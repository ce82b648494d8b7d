// Compiling. The engine is given only bytes that have come back from `native/ops/src/wasm`.

import {
  apply,
  construct,
  define,
  engineWasm,
  intrinsic,
  isView,
  op,
  weakGet,
  weakSet,
} from "../../core/index.js";
import { charge } from "../../shared/memory.js";
import { original, replaceClass } from "./originals.js";

/** A memory or a table. */
export type Store = [
  isTable: boolean,
  initial: number,
  maximum: number | undefined,
  imported: [module: string, name: string] | undefined,
  exported: string | undefined,
];

type Vetted = [
  bytes: Uint8Array,
  moduleBytes: number,
  instanceBytes: number,
  stores: Store[],
  asksToGrow: boolean,
  canEscape: boolean,
];

export interface Layout {
  instanceBytes: number;
  stores: Store[];
  /** Then it has been rewritten, and has exports that are not its author's. */
  asksToGrow: boolean;
  /** Whether it can give a function away while the engine is still making its instance. */
  canEscape: boolean;
}

export const TABLE_EXPORT = "\0table";
export const START_EXPORT = "\0start";

const Module = original(engineWasm, "Module");
const CompileError = original(engineWasm, "CompileError");
const validate = original(engineWasm, "validate");
const listExports = original(Module, "exports");
const listImports = original(Module, "imports");

const layouts = new WeakMap<object, Layout | undefined>();

export const layoutOf = (module: unknown) => weakGet(layouts, module as object);
export const isModule = (value: unknown): value is object => layoutOf(value) !== undefined;
export const importsOf = (module: unknown) => listImports(module) as { module: string; name: string }[];

/** Gives a text for a module that is not valid, and nothing for what is not bytes. */
function vet(source: unknown): Vetted | string | undefined {
  const isBytes = isView(source) || intrinsic("brandOf")(source) === "ArrayBuffer";
  return isBytes ? op("wasm.vet", source as ArrayBuffer) : undefined;
}

function compileVetted(bytes: Uint8Array | undefined, options?: unknown, newTarget = Module): object {
  intrinsic("allowWasmOnce")();
  return construct(Module, [bytes, options], newTarget);
}

export function compile(source: unknown, options: unknown, newTarget = Module): object {
  const vetted = vet(source);
  if (vetted === undefined) return compileVetted(undefined);
  if (typeof vetted === "string") throw new CompileError(`WebAssembly.Module(): ${vetted}`);
  // Charged first, since compiling is what takes the memory.
  const layout = charge(
    { instanceBytes: vetted[2], stores: vetted[3], asksToGrow: vetted[4], canEscape: vetted[5] },
    vetted[1],
  );
  const module = compileVetted(vetted[0], options, newTarget);
  weakSet(layouts, module, layout);
  return module;
}

export function isValid(source: unknown, options: unknown): boolean {
  const vetted = vet(source);
  return typeof vetted !== "string" && (validate(vetted?.[0], options) as boolean);
}

let relay: object | undefined;

export function relayModule(): object {
  relay ??= compileVetted(op<Uint8Array>("wasm.relay"));
  return relay;
}

const statics = {
  exports(module: unknown) {
    const all = apply(listExports, undefined, [module]) as { name: string }[];
    if (layoutOf(module)?.asksToGrow) all.length -= all[all.length - 1]?.name === START_EXPORT ? 2 : 1;
    return all;
  },
};
define(Module, "exports", statics.exports);
replaceClass("Module", Module, compile);
