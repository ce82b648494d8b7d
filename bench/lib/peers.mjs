// Installs and builds the packages of bench/peers, when a row first needs them.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { headersOf } from "../../scripts/lib/addon.mjs";
import { ROOT, run } from "../../scripts/lib/commands.mjs";
import { nodePath } from "../../scripts/lib/nodes.mjs";

export const PEERS = join(ROOT, "bench/peers");
export const SECURE_EXEC = join(PEERS, "secure-exec");
const ISOLATED_VM_NODE = "20";
const SECURE_EXEC_NODE = 22;

export const requirePeer = createRequire(join(PEERS, "package.json"));
export const requireSecureExec = createRequire(join(SECURE_EXEC, "package.json"));

export const versionOf = (name, cwd = PEERS) => requirePeer(join(cwd, "package.json")).dependencies[name];

export function installPeer(name, cwd = PEERS) {
  const manifest = join(cwd, "node_modules", name, "package.json");
  if (existsSync(manifest) && requirePeer(manifest).version === versionOf(name, cwd)) return;
  // Not `npm ci`, which would throw away the compiled isolated-vm.
  run("npm", ["install", "--no-save", "--ignore-scripts", "--no-audit", "--no-fund"], { cwd });
}

export const secureExecNode = () =>
  Number.parseInt(process.versions.node, 10) > SECURE_EXEC_NODE
    ? process.execPath
    : nodePath(SECURE_EXEC_NODE);

export function prepareSecureExec() {
  secureExecNode();
  installPeer("secure-exec", SECURE_EXEC);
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
