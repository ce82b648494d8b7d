// A sandbox's module exports `open()`, which gives an object with:
//   run(source, input)  calls the module's default export in a fresh sandbox, and resolves to its value
//   onCall              set by the workload; answers `call(value)`, which guests import from "ws:host"
//   close()             optional
import { prepareIsolatedVm } from "../peers.mjs";

/** `flags` go to Node. `prepare()` installs the sandbox, or returns the reason why it cannot be used. */
export const SANDBOXES = {
  workcell: { load: () => import("./workcell.mjs") },
  "isolated-vm": {
    load: () => import("./isolated-vm.mjs"),
    flags: ["--no-node-snapshot"],
    prepare: prepareIsolatedVm,
  },
  node: { load: () => import("./node.mjs") },
};

/** Those of `names` that can be used here. */
export function prepareSandboxes(names) {
  return [...new Set(names)].filter((name) => {
    const obstacle = SANDBOXES[name].prepare?.();
    if (obstacle) console.warn(`${name} is left out: ${obstacle}\n`);
    return !obstacle;
  });
}
