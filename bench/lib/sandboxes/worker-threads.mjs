// A new Worker for each run. It starts all of Node, and confines nothing.
import { Worker } from "node:worker_threads";

// Modules are compiled from strings, which skips Node's loader and its URLs.
const THREAD = `
  const { SourceTextModule } = require("node:vm");
  const { parentPort, workerData: { source, input, library } } = require("node:worker_threads");
  globalThis.host = (request) =>
    new Promise((resolve) => parentPort.once("message", resolve).postMessage({ request }));
  const guest = new SourceTextModule(source);
  guest
    .link((name) => new SourceTextModule(name === "library" ? library : "export const call = host;"))
    .then(() => guest.evaluate())
    .then(() => guest.namespace.default(input))
    .then((value) => parentPort.postMessage({ value }));`;

export function open({ library, memoryMb }) {
  const sandbox = {
    run: (source, input) =>
      new Promise((resolve, reject) => {
        const worker = new Worker(THREAD, {
          eval: true,
          env: {},
          execArgv: ["--experimental-vm-modules", "--no-warnings"],
          resourceLimits: { maxOldGenerationSizeMb: memoryMb },
          workerData: { source, input, library },
        });
        worker.on("error", reject).on("message", async (message) => {
          if ("request" in message) return worker.postMessage(await sandbox.onCall(message.request));
          resolve(message.value);
          setImmediate(() => worker.terminate());
        });
      }),
  };
  return sandbox;
}
