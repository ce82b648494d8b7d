// Scripts and contexts, all inside the run's own isolate.

import { intrinsic, type ScriptText, settings, table } from "../core/index.js";
import { codedError, invalidArgType, leftOut, notSupported } from "../shared/errors.js";
import {
  validateArray,
  validateBoolean,
  validateInt32,
  validateObject,
  validateOneOf,
  validateString,
  validateUint32,
} from "../shared/validate.js";
import { type Global, newContext } from "./vm/context.js";

type Options = Record<string, unknown>;

const constants = Object.freeze({
  __proto__: null,
  USE_MAIN_CONTEXT_DEFAULT_LOADER: Symbol("vm_dynamic_import_main_context_default"),
  DONT_CONTEXTIFY: Symbol("vm_context_no_contextify"),
});

const SCRIPT_NAME = "evalmachine.<anonymous>";

const TIMED_OUT = Symbol();

const globals = new WeakMap<object, Global>();

function checkAllowed(): void {
  if (!intrinsic("allowsEval")())
    throw new EvalError("node:vm evaluates text, which allowEval: false forbids.");
}

/** Options may also be just a file's name. */
function optionsOf(given: unknown = {}): Options {
  if (typeof given === "string") return { filename: given };
  validateObject(given, "options");
  return given as Options;
}

function textOf(code: string, options: Options, defaultName: string): ScriptText {
  const { filename = defaultName, lineOffset = 0, columnOffset = 0 } = options;
  validateString(filename, "options.filename");
  validateInt32(lineOffset, "options.lineOffset");
  validateInt32(columnOffset, "options.columnOffset");
  if (typeof options.importModuleDynamically === "function")
    throw notSupported("A function as importModuleDynamically");
  checkAllowed();
  settings.scriptNames ??= table();
  settings.scriptNames[filename] = true;
  // Adding zero turns -0 into an integer.
  return [code, filename, lineOffset + 0, columnOffset + 0];
}

function isContext(object: unknown): boolean {
  if (typeof object !== "object" || object === null) throw invalidArgType("object", "Object", object);
  return globals.has(object);
}

function globalOf(context: unknown, name = "contextifiedObject"): Global {
  if (!isContext(context)) throw invalidArgType(name, "vm.Context", context);
  return globals.get(context as object) as Global;
}

function createContext(given: unknown = {}, options: Options = {}): object {
  const sandbox = given === constants.DONT_CONTEXTIFY ? undefined : (given as object);
  if (sandbox !== undefined && isContext(sandbox)) return sandbox;
  validateObject(options, "options");
  const { name = "", origin = "", codeGeneration = {}, microtaskMode } = options;
  validateString(name, "options.name");
  validateString(origin, "options.origin");
  validateObject(codeGeneration, "options.codeGeneration");
  const { strings = true, wasm = true } = codeGeneration as Options;
  validateBoolean(strings, "options.codeGeneration.strings");
  validateBoolean(wasm, "options.codeGeneration.wasm");
  validateOneOf(microtaskMode, "options.microtaskMode", ["afterEvaluate", undefined]);
  if (microtaskMode) throw notSupported("The microtaskMode option of node:vm");
  checkAllowed();
  const global = newContext(sandbox, strings, wasm);
  globals.set(sandbox ?? global, global);
  return sandbox ?? global;
}

function contextFor(sandbox: unknown, options: Options): object {
  const { contextName: name, contextOrigin: origin, contextCodeGeneration: codeGeneration } = options;
  return createContext(sandbox, { name, origin, codeGeneration, microtaskMode: options.microtaskMode });
}

function run(text: ScriptText, global: Global | undefined, options: unknown = {}): unknown {
  validateObject(options, "options");
  const { timeout } = options as Options;
  if (timeout !== undefined) validateUint32(timeout, "options.timeout", true);
  const value = intrinsic("runScript")(...text, global, timeout ?? Number.POSITIVE_INFINITY, TIMED_OUT);
  if (value !== TIMED_OUT) return value;
  throw codedError(Error, "ERR_SCRIPT_EXECUTION_TIMEOUT", `Script execution timed out after ${timeout}ms`);
}

/** V8 trusts compiled code, so a guest can give it none. */
function declineCache<Code extends object>(code: Code, options: Options): Code {
  if (options.cachedData !== undefined) Object.assign(code, { cachedDataRejected: true });
  if (options.produceCachedData) Object.assign(code, { cachedDataProduced: false });
  return code;
}

/** It keeps only its text. V8 remembers what it has compiled that to. */
class Script {
  readonly #text: ScriptText;

  constructor(code: unknown, given?: unknown) {
    const options = optionsOf(given);
    this.#text = textOf(`${code}`, options, SCRIPT_NAME);
    intrinsic("runScript")(...this.#text, undefined);
    declineCache(this, options);
  }

  runInThisContext(options?: unknown): unknown {
    return run(this.#text, undefined, options);
  }

  runInContext(context: unknown, options?: unknown): unknown {
    return run(this.#text, globalOf(context), options);
  }

  runInNewContext(sandbox?: unknown, options?: Options): unknown {
    return this.runInContext(contextFor(sandbox, options ?? {}), options);
  }

  createCachedData(): never {
    throw notSupported("vm.Script.createCachedData");
  }
}

function compileFunction(code: unknown, parameters: unknown = [], options: Options = {}): unknown {
  validateString(code, "code");
  validateArray(parameters, "params");
  for (const [index, name] of parameters.entries()) validateString(name, `params[${index}]`);
  validateObject(options, "options");
  const { parsingContext, contextExtensions: scopes = [] } = options;
  validateArray(scopes, "options.contextExtensions");
  for (const [index, scope] of scopes.entries()) validateObject(scope, `options.contextExtensions[${index}]`);
  const global =
    parsingContext === undefined ? undefined : globalOf(parsingContext, "options.parsingContext");
  const compiled = intrinsic("compileBody")(
    ...textOf(code, options, ""),
    global,
    [...parameters],
    [...scopes],
  );
  if (!compiled)
    throw new SyntaxError("Each parameter must be an identifier, and no extension may be a proxy.");
  return declineCache(compiled, options);
}

function runInContext(code: unknown, context: unknown, given?: unknown): unknown {
  const [global, options] = [globalOf(context), optionsOf(given)];
  return run(textOf(`${code}`, options, SCRIPT_NAME), global, options);
}

export default {
  Script,
  createContext,
  createScript: (code: unknown, options?: unknown) => new Script(code, options),
  runInContext,
  runInNewContext: (code: unknown, sandbox?: unknown, options?: unknown) =>
    runInContext(code, contextFor(sandbox, optionsOf(options)), options),
  runInThisContext: (code: unknown, options?: unknown) =>
    new Script(code, options).runInThisContext(optionsOf(options)),
  isContext,
  compileFunction,
  measureMemory: leftOut("vm.measureMemory"),
  constants,
};
