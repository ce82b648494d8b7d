// A bare runtime for each run, all in one WebAssembly instance. Guest code runs on Node's thread, and blocks it.
// Values cross as JSON text, which is faster than building them handle by handle.
import { requirePeer } from "../peers.mjs";

const { newQuickJSWASMModuleFromVariant, newVariant, RELEASE_SYNC } = requirePeer("quickjs-emscripten");

// 1 GiB, resident only once used. With memory that grows during a job, disposing of the runtime aborts.
const wasmMemory = new WebAssembly.Memory({ initial: 16_384, maximum: 32_768 });
const engine = await newQuickJSWASMModuleFromVariant(newVariant(RELEASE_SYNC, { wasmMemory }));

const HOST_MODULE = "export const call = (value) => host(JSON.stringify(value)).then(JSON.parse);";

function hostModule(context, answer) {
  const host = context.newFunction("host", (request) => {
    const deferred = context.newPromise();
    answer(JSON.parse(context.getString(request))).then((reply) => {
      context.newString(JSON.stringify(reply)).consume(deferred.resolve);
      context.runtime.executePendingJobs();
    });
    return deferred.handle;
  });
  host.consume((handle) => context.setProp(context.global, "host", handle));
  return HOST_MODULE;
}

/** Calls the default export of `source`, and gives the promise of its value as JSON. */
function start(context, source, input) {
  const evaluate = (code, type) => context.unwrapResult(context.evalCode(code, `${type}.js`, { type }));
  const handles = [
    evaluate("async (guest, input) => JSON.stringify(await guest.default(JSON.parse(input)))", "global"),
    context.undefined,
    evaluate(source, "module"),
    context.newString(JSON.stringify(input)),
  ];
  const promise = context.unwrapResult(context.callFunction(...handles));
  for (const handle of handles) handle.dispose();
  return promise;
}

/** A run that made no host call is settled already, and needs no callbacks. */
async function outcomeOf(context, promise) {
  context.runtime.executePendingJobs();
  const state = context.getPromiseState(promise);
  return context.unwrapResult(state.type === "pending" ? await context.resolvePromise(promise) : state);
}

export function open({ library }) {
  const spent = [];
  function disposeOfSpent() {
    for (const part of spent.splice(0)) part.dispose();
  }
  const sandbox = {
    async run(source, input) {
      // Runs that follow each other at once never reach the event loop.
      disposeOfSpent();
      const runtime = engine.newRuntime({ memoryLimitBytes: 128 * 2 ** 20 });
      const context = runtime.newContext();
      runtime.setModuleLoader((name) => (name === "library" ? library : hostModule(context, sandbox.onCall)));
      const promise = start(context, source, input);
      const json = (await outcomeOf(context, promise)).consume((text) => context.getString(text));
      // After the value is out, which is when workcell disposes of its own.
      spent.push(promise, context, runtime);
      setImmediate(disposeOfSpent);
      return JSON.parse(json);
    },
  };
  return sandbox;
}
