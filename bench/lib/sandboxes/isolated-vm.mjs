// A bare isolate for each run: no console, no timers, no timeout and no record.
// Set-up uses the blocking calls, which save a thread hop each. Guest code runs off Node's thread, as ours does.
import { requirePeer } from "../peers.mjs";

const { Isolate, Reference } = requirePeer("isolated-vm");

const BY_COPY = { arguments: { copy: true }, result: { copy: true, promise: true } };
const HOST_MODULE = `
  const options = ${JSON.stringify(BY_COPY)};
  export const call = (value) => host.apply(undefined, [value], options);`;

export function open({ library }) {
  const host = new Reference((value) => sandbox.onCall(value));
  let running = 0;
  let last = {};
  // As workcell does, it keeps the compiled code of an entry that comes again.
  const compileEntry = (isolate, source) => {
    if (source !== last.source) {
      last = { source };
      return isolate.compileModuleSync(source);
    }
    const compiled = isolate.compileModuleSync(source, {
      cachedData: last.cachedData,
      produceCachedData: true,
    });
    last.cachedData ??= compiled.cachedData;
    return compiled;
  };
  const sandbox = {
    async run(source, input) {
      const isolate = new Isolate({ memoryLimit: 128 });
      // The costly step. With other runs in flight, the hop is worth a second core.
      const context = ++running > 1 ? await isolate.createContext() : isolate.createContextSync();
      const guest = compileEntry(isolate, source);
      guest.instantiateSync(context, (specifier) => {
        if (specifier === "library") return isolate.compileModuleSync(library);
        context.global.setSync("host", host);
        return isolate.compileModuleSync(HOST_MODULE);
      });
      await guest.evaluate();
      const main = guest.namespace.getSync("default", { reference: true });
      const value = await main.apply(undefined, [input], BY_COPY);
      running--;
      // After the value is out, which is when workcell disposes of its own.
      setImmediate(() => isolate.dispose());
      return value;
    },
  };
  return sandbox;
}
