// Installs and builds the packages of bench/peers, when a row first needs them.
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { headersOf } from "../../scripts/lib/addon.mjs";
import { ROOT, run } from "../../scripts/lib/commands.mjs";

export const PEERS = join(ROOT, "bench/peers");
const ISOLATED_VM_NODE = "20";

export const requirePeer = createRequire(join(PEERS, "package.json"));

export const versionOf = (name) => requirePeer("./package.json").dependencies[name];

export function installPeer(name) {
  const manifest = join(PEERS, "node_modules", name, "package.json");
  if (existsSync(manifest) && JSON.parse(readFileSync(manifest, "utf8")).version === versionOf(name)) return;
  // Not `npm ci`, which would throw away the compiled isolated-vm.
  run("npm", ["install", "--no-save", "--ignore-scripts", "--no-audit", "--no-fund"], { cwd: PEERS });
}

export function prepareIsolatedVm() {
  if (!process.versions.node.startsWith(`${ISOLATED_VM_NODE}.`)) {
    return `the release measured here needs Node ${ISOLATED_VM_NODE}, and this is Node ${process.versions.node}.`;
  }
  installPeer("isolated-vm");
  const cwd = join(PEERS, "node_modules/isolated-vm");
  if (!existsSync(join(cwd, "out/isolated_vm.node"))) {
    console.log("Compiling isolated-vm, once. It takes a few minutes, and needs Python 3 and make.");
    // Without this, node-gyp downloads the headers that this Node already has.
    const env = { ...process.env, npm_config_nodedir: resolve(headersOf(process.execPath), "../..") };
    run("npm", ["run", "rebuild"], { cwd, env });
  }
  return undefined;
}
