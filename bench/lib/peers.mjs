// Installs and builds the packages of bench/peers, when a row first needs them.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { headersOf } from "../../scripts/lib/addon.mjs";
import { installDependencies, ROOT, run } from "../../scripts/lib/commands.mjs";

const PEERS = join(ROOT, "bench/peers");
const ISOLATED_VM_NODE = "20";

export const requirePeer = createRequire(join(PEERS, "package.json"));

export function prepareIsolatedVm() {
  if (!process.versions.node.startsWith(`${ISOLATED_VM_NODE}.`)) {
    return `the release measured here needs Node ${ISOLATED_VM_NODE}, and this is Node ${process.versions.node}.`;
  }
  installDependencies(PEERS);
  const cwd = join(PEERS, "node_modules/isolated-vm");
  if (!existsSync(join(cwd, "out/isolated_vm.node"))) {
    console.log("Compiling isolated-vm, once. It takes a few minutes, and needs Python 3 and make.");
    // Without this, node-gyp downloads the headers that this Node already has.
    const env = { ...process.env, npm_config_nodedir: resolve(headersOf(process.execPath), "../..") };
    run("npm", ["run", "rebuild"], { cwd, env });
  }
  return undefined;
}
