// A sandbox's module exports `open({ library, permissions, raisesLimits, isOnDisk })`, which gives an object with:
//   run(source, input)     calls the module's default export in a fresh sandbox, and resolves to its value
//   onCall                 set by the workload; answers `call(value)`, which guests import from "ws:host"
//   output(source, input)  optional; like `run`, but resolves to the bytes that `console` wrote
//   lay(files)             optional; makes the [path, content] pairs the files of the working directory
//   prepare(job)           optional; gives a function that runs a Node program, to `{ exitCode, stdout }`
//   close()                optional
// Guests import the source text `library` as "library".
import { installPeer, prepareIsolatedVm, prepareSecureExec, secureExecNode } from "../peers.mjs";

const ours = (settings) => ({ load: () => import("./workcell.mjs"), settings });

/** `flags` go to Node, or to `node()`. `install()` readies the sandbox, or returns why it cannot be used. */
export const SANDBOXES = {
  workcell: ours({}),
  "workcell-thread": ours({ isolation: "thread" }),
  node: { load: () => import("./node.mjs") },
  "isolated-vm": {
    load: () => import("./isolated-vm.mjs"),
    flags: ["--no-node-snapshot"],
    install: prepareIsolatedVm,
  },
  quickjs: { load: () => import("./quickjs.mjs"), install: () => installPeer("quickjs-emscripten") },
  "secure-exec": {
    load: () => import("./secure-exec.mjs"),
    node: secureExecNode,
    install: prepareSecureExec,
  },
};

export const isOurs = (name) => name.startsWith("workcell");

/** Those of `names` that can be used here. */
export function prepareSandboxes(names) {
  return [...new Set(names)].filter((name) => {
    const obstacle = SANDBOXES[name].install?.();
    if (obstacle) console.warn(`${name} is left out: ${obstacle}\n`);
    return !obstacle;
  });
}
