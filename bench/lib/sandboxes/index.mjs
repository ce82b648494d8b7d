// A sandbox's module exports `open({ library, memoryMb })`, which gives an object with:
//   run(source, input)     calls the module's default export in a fresh sandbox, and resolves to its value
//   onCall                 set by the workload; answers `call(value)`, which guests import from "ws:host"
//   output(source, input)  optional; like `run`, but resolves to the bytes that `console` wrote
//   close()                optional
// Guests import the source text `library` as "library".
import { ROOT } from "../../../scripts/lib/commands.mjs";
import { installPeer, PEERS, prepareIsolatedVm } from "../peers.mjs";

const ours = (settings) => ({
  load: () => import("./workcell.mjs"),
  settings,
  entry: { name: "workcell", directory: ROOT },
});

/** `flags` go to Node. `prepare()` installs the sandbox, or returns the reason why it cannot be used. */
export const SANDBOXES = {
  workcell: ours({}),
  "workcell-process": ours({ isolation: "process" }),
  "workcell-file": ours({ durability: "normal" }),
  "workcell-file-full": ours({ durability: "full" }),
  "isolated-vm": {
    load: () => import("./isolated-vm.mjs"),
    entry: { name: "isolated-vm", directory: PEERS },
    flags: ["--no-node-snapshot"],
    prepare: prepareIsolatedVm,
  },
  quickjs: {
    load: () => import("./quickjs.mjs"),
    entry: { name: "quickjs-emscripten", directory: PEERS },
    prepare: () => installPeer("quickjs-emscripten"),
  },
  worker_threads: { load: () => import("./worker-threads.mjs") },
  node: { load: () => import("./node.mjs") },
};

export const isOurs = (name) => name.startsWith("workcell");

/** Those of `names` that can be used here. */
export function prepareSandboxes(names) {
  return [...new Set(names)].filter((name) => {
    const obstacle = SANDBOXES[name].prepare?.();
    if (obstacle) console.warn(`${name} is left out: ${obstacle}\n`);
    return !obstacle;
  });
}
