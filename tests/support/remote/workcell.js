// Stands for "workcell" in the project "remote": each new Workspace is owned by one node, and reached through another.
const { randomUUID } = require("node:crypto");
const { createCluster } = require("workcell/cluster");
const { Router } = require("../../../dist/host/cluster/router.js");
const workcell = require("../../../dist/host/index.js");

const optionsById = new Map();
const claims = new Map();
let owner;
let caller;

// The node that is called first claims, and a constructor cannot wait for that. So later calls do, in their order.
const { call } = Router.prototype;
Router.prototype.call = async function (made) {
  await claims.get(made.id);
  return await call.call(this, made);
};

function Workspace(options = {}) {
  if (options.storage) throw new Error("A cluster has no `storage` option. Name this test in local-only.js.");
  const id = randomUUID();
  let client;
  const assets =
    typeof options.assets === "function" ? (ws) => (client = options.assets(ws)) : options.assets;
  optionsById.set(id, { ...options, assets });
  claims.set(id, owner.workspace(id).forks());
  const workspace = caller.workspace(id);
  // Only `share` crosses nodes, and tests stop the client's server.
  if (assets) workspace.assets.close = () => client?.close();
  return workspace;
}

beforeAll(async () => {
  const options = {
    postgres: process.env.WORKCELL_TEST_POSTGRES,
    schema: `suite_${randomUUID().slice(0, 8)}`,
    workspace: (id) => optionsById.get(id),
    // Both nodes stall with the test that they share a process with.
    failoverMs: 120_000,
    idleMs: 600_000,
  };
  [owner, caller] = await Promise.all([createCluster(options), createCluster(options)]);
});

afterAll(async () => {
  await Promise.allSettled(claims.values());
  const { open } = await caller.status();
  await Promise.all([caller.close({ graceMs: 0 }), owner.close({ graceMs: 0 })]);
  expect(open).toEqual([]);
});

module.exports = { ...workcell, Workspace };
