// The bootstrap: the only code that runs in every isolate, before it has a run. Keep it small.

import { guardAllocations } from "./allocations.js";
import { intrinsic } from "./engine.js";
import { abortUnless, fail, formatStack, toError } from "./errors.js";
import { installGlobals, removeNodeGlobals, removeWebAssembly } from "./globals.js";
import { completeLanguage } from "./language.js";
import { finish, judgeRejections, runEntry } from "./main.js";
import { exportsOf, importDynamically } from "./modules.js";
import { onReply } from "./requests.js";
import { settings } from "./settings.js";
import { evaluateUnit, load, units } from "./units.js";

export { builtins } from "./builtins.js";
export {
  type CloneReader,
  type CloneWriter,
  intrinsic,
  type OpArgument,
  op,
  type ScriptText,
} from "./engine.js";
export { abort, fail } from "./errors.js";
export { engineIntl, engineWasm, removeTemporal } from "./globals.js";
export { iteratorPrototype } from "./language.js";
export { exit, write } from "./main.js";
export { builtin, type Entry, type Leaf, link, linkEntry } from "./modules.js";
export * from "./primordials.js";
export { callFiles, callFilesSync, request } from "./requests.js";
export type { ProcessListeners } from "./settings.js";
export { isLoaded } from "./units.js";
export { guardAllocations, load, settings };

const timers = () => load<typeof import("../web/timers.js")>("web/timers");
const webScope = () => load<typeof import("../web/worker/scope.js")>("web/worker/scope");
const thread = () => load<typeof import("../node/worker_threads/thread.js")>("node/worker_threads/thread");
const workerScope = () => (settings.isThread ? thread() : webScope());

function reportWorkerRejections(): void {
  const promises = intrinsic("takeRejections")();
  for (let index = 0; index < promises.length; index++) {
    const promise = promises[index] as Promise<unknown>;
    const reason = intrinsic("promiseDetails")(promise)?.[1];
    abortUnless(() => workerScope().interceptRejection(promise, reason), reason);
  }
}

/** What Rust and the engine call, by these names. */
const hooks = {
  // Without a prototype it is a hash table, which V8 makes faster than a new shape.
  __proto__: null,
  prepare(unit: string) {
    settings.ahead ??= (evaluateUnit("shared/ahead") as typeof import("../shared/ahead.js")).ahead;
    settings.ahead.prepare(unit);
  },
  start(
    input: unknown,
    profile: typeof settings.profile,
    hasNodeModules: boolean,
    result: number,
    call: number,
    fileCall: number,
    stdio: number,
    memory: number,
    worker: [name: string, port: number, isThread: boolean] | undefined,
    region: [timeZone: string, setsLocale: boolean] | undefined,
    startedAt: number | undefined,
  ) {
    settings.ahead?.keep(
      profile === "node" && hasNodeModules && !worker && !region && startedAt === undefined,
    );
    settings.profile = profile;
    settings.hasNodeModules = hasNodeModules;
    settings.maxResultBytes = result;
    settings.maxCallBytes = call;
    settings.maxFileCallBytes = fileCall;
    settings.maxStdioBytes = stdio;
    settings.maxMemoryBytes = memory;
    if (!hasNodeModules) removeNodeGlobals();
    if (profile !== "node") removeWebAssembly();
    if (region) {
      settings.setsLocale = region[1];
      load<typeof import("../web/intl/region.js")>("web/intl/region").setTimeZone(region[0]);
    }
    if (startedAt !== undefined) {
      settings.startedAt = startedAt;
      load<typeof import("../shared/run-clock.js")>("shared/run-clock").useRunClock(globalThis);
    }
    if (worker?.[2]) settings.isThread = true;
    if (worker) workerScope().runWorker(worker[0], worker[1]);
    else runEntry(input);
  },
  reply: onReply,
  timer: () => timers().runDueTimer(),
  immediate: () => timers().runImmediate(),
  beforeExit: () => settings.listeners?.beforeExit(),
  finish: () => (settings.isThread ? thread().finish() : finish()),
  ticks: () => load<typeof import("../shared/ticks.js")>("shared/ticks").runTicks(),
  uncaught: (error: unknown) => fail(error),
  unhandled: () => (settings.isWorker ? reportWorkerRejections() : judgeRejections()),
  idle: () => webScope().onIdle(),
  message: (port: number, bytes?: Uint8Array, extras?: never) =>
    load<typeof import("../web/worker/endpoint.js")>("web/worker/endpoint").deliver(port, bytes, extras),
  global(unit: string, name: string) {
    // The global would keep a value that the run may have to make anew.
    if (settings.ahead?.isLoading) settings.ahead.refuse();
    return load<Record<string, unknown>>(unit)[name];
  },
  error: toError,
  stack: formatStack,
  import: importDynamically,
  exports: exportsOf,
  meta: (meta: object, name: string) =>
    load<typeof import("../shared/import-meta.js")>("shared/import-meta").initializeMeta(meta, name),
};

/** The bundler ends this unit with a call to this, passing the unit's own exports. */
export function boot(exports: object): object {
  units.core = exports;
  guardAllocations(globalThis);
  installGlobals();
  completeLanguage();
  // Every run needs these, and is not waiting yet.
  intrinsic("linkModule");
  intrinsic("evaluateModule");
  intrinsic("moduleNamespace");
  return hooks;
}
