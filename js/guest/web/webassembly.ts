// `WebAssembly`, with all that it holds outside the heap counted against the ceiling.
// The ceiling rests on this and its parts, so they use only the built-ins that the bootstrap saved.

import { define, engineWasm, indexOf, load, slice } from "../core/index.js";
import { instantiate } from "./webassembly/instances.js";
import { compile, isModule, isValid } from "./webassembly/modules.js";
import { original } from "./webassembly/originals.js";

const CompileError = original(engineWasm, "CompileError");
const LinkError = original(engineWasm, "LinkError");

/** The engine's messages begin with the name of what was called, which here is always a constructor. */
function renamed(error: unknown, name: string): unknown {
  const isEngines = error instanceof CompileError || error instanceof LinkError || error instanceof TypeError;
  const message = isEngines ? (error as Error).message : "";
  if (indexOf(message, "WebAssembly.") !== 0) return error;
  define(error as Error, "message", `WebAssembly.${name}${slice(message, indexOf(message, "("))}`, false);
  return error;
}

/** The work is done at once, so that no thread but the run's own does it. Its outcome comes later, as in Node. */
function settleSoon<Value>(name: string, work: () => Value): Promise<Value> {
  const { reportSoon } = load<typeof import("./timers.js")>("web/timers");
  return new Promise((resolve, reject) => {
    try {
      const value = work();
      reportSoon(() => resolve(value));
    } catch (error) {
      reportSoon(() => reject(renamed(error, name)));
    }
  });
}

async function instantiateSoon(name: string, module: object, imports: unknown): Promise<object> {
  try {
    return instantiate(module, imports);
  } catch (error) {
    throw renamed(error, name);
  }
}

async function compileAndInstantiate(name: string, bytes: unknown, imports: unknown, options: unknown) {
  const module = await settleSoon(name, () => compile(bytes, options));
  return { module, instance: await instantiateSoon(name, module, imports) };
}

async function bodyOf(source: unknown): Promise<ArrayBuffer> {
  const { bodyOfResponse } = load<typeof import("./webassembly/response.js")>("web/webassembly/response");
  return bodyOfResponse(await source);
}

const functions = {
  compile: (bytes: unknown, options: unknown = undefined) =>
    settleSoon("compile", () => compile(bytes, options)),
  validate: (bytes: unknown, options: unknown = undefined) => isValid(bytes, options),
  instantiate: (source: unknown, imports: unknown = undefined, options: unknown = undefined) =>
    isModule(source)
      ? instantiateSoon("instantiate", source, imports)
      : compileAndInstantiate("instantiate", source, imports, options),
  async compileStreaming(source: unknown, options: unknown = undefined) {
    const bytes = await bodyOf(source);
    return settleSoon("compileStreaming", () => compile(bytes, options));
  },
  instantiateStreaming: async (source: unknown, imports: unknown = undefined, options: unknown = undefined) =>
    compileAndInstantiate("instantiateStreaming", await bodyOf(source), imports, options),
};

define(engineWasm, "compile", functions.compile);
define(engineWasm, "validate", functions.validate);
define(engineWasm, "instantiate", functions.instantiate);
define(engineWasm, "compileStreaming", functions.compileStreaming);
define(engineWasm, "instantiateStreaming", functions.instantiateStreaming);

// A suspended call keeps a stack of its own, which nothing counts.
delete engineWasm.Suspending;
delete engineWasm.promising;

export { engineWasm as WebAssembly };
