// Workspaces with local assets, whose servers are closed after each test.
const { join } = require("node:path");
const { createLocalAssets } = require("workcell/assets");
const { newDirectory } = require("./directories.js");
const { openWith } = require("./guest.js");

const clients = [];

afterEach(() => Promise.all(clients.splice(0).map((client) => client.close())));

/** A path for `dir`, which does not exist yet. */
function newAssetsDir() {
  return join(newDirectory(), "assets");
}

async function openWithAssets(entries, { dir = newAssetsDir(), ...options } = {}, backendOptions = {}) {
  const assets = (ws) => createLocalAssets({ ws, dir, ...options });
  const workspace = await openWith(entries, backendOptions, { assets });
  clients.push(workspace.assets);
  return { workspace, assets: workspace.assets, dir };
}

async function download(url, init) {
  const response = await fetch(url, init);
  const bytes = Buffer.from(await response.arrayBuffer());
  return {
    status: response.status,
    headers: Object.fromEntries(response.headers),
    bytes,
    text: String(bytes),
  };
}

module.exports = { download, newAssetsDir, openWithAssets };
