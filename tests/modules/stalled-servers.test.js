// A run's outcome waits for its host calls, so our own modules must give up on a server that never answers.
const { createAssets, createS3Bucket } = require("workcell/assets");
const { createArtifactsModule } = require("workcell/modules/artifacts");
const { createAssetsModule } = require("workcell/modules/assets");
const { local } = require("../support/artifacts.js");
const { openWithGit } = require("../support/git-guest.js");
const { main, open, openWith } = require("../support/guest.js");
const { closed, serve } = require("../support/servers.js");

const IMPORT_GIT = `import * as git from "ws:git";`;

/** A server that leaves each request hanging, unless `answers` takes it. `stalled` gives the first that hangs. */
async function stalling(answers = () => false) {
  let onStall;
  const stalled = new Promise((resolve) => (onStall = resolve));
  const { url } = await serve((request, response) => answers(request, response) || onStall(response));
  return { url, stalled };
}

/** Kills a guest once its request hangs, and waits for the server to see the request go. */
async function killWhenStalled(workspace, source, { url, stalled }) {
  const handle = await workspace.runtime.exec(source, { input: url });
  const response = await stalled;
  await handle.kill();
  await closed(response);
  expect((await handle.result()).status).toBe("cancelled");
}

test.each([`git.clone({ url: input, dir: "copy" })`, `git.cli({ argv: ["clone", input, "copy"] })`])(
  "killing a run stops %s, which leaves nothing",
  async (call) => {
    const workspace = await openWithGit({ "/workspace/a": "" }, { allowNetwork: true });
    await killWhenStalled(workspace, main(`await ${call};`, IMPORT_GIT), await stalling());
    expect((await workspace.fs.readdir("/workspace")).map(({ name }) => name)).toEqual(["a"]);
  },
);

test("killing a run stops its push", async () => {
  const workspace = await openWithGit({ "/workspace/a": "" }, { allowNetwork: true });
  const [server, dir] = [await stalling(), "/workspace"];
  await workspace.git.init({ dir });
  await workspace.git.add({ dir, paths: ["a"] });
  await workspace.git.commit({ dir, message: "First" });
  await workspace.git.remoteAdd({ dir, name: "origin", url: server.url });
  const source = main(`await git.cli({ argv: ["push", "origin", "main"] });`, IMPORT_GIT);
  await killWhenStalled(workspace, source, server);
});

test("a run times out while its git call waits behind the application's, and later calls keep their turn", async () => {
  const workspace = await openWithGit({ "/workspace/a": "" });
  const [{ url, stalled }, dir, order] = [await stalling(), "/workspace", []];
  await workspace.git.init({ dir });
  const fetching = workspace.git.fetch({ dir, url }).catch(() => order.push("fetch"));
  const response = await stalled;
  const handle = await workspace.runtime.exec(main("await git.status();", IMPORT_GIT), { timeoutMs: 500 });
  expect((await handle.result()).error.code).toBe("ERR_TIMEOUT");
  const later = workspace.git.status({ dir }).then(() => order.push("status"));
  await new Promise((resolve) => setTimeout(resolve, 100));
  response.writeHead(500).end();
  await Promise.all([fetching, later]);
  expect(order).toEqual(["fetch", "status"]);
});

test("killing a run stops its import of a repository, and frees the name", async () => {
  const modules = { "ws:artifacts": createArtifactsModule({ allowNetwork: true }) };
  const workspace = open({ modules }, { artifacts: { binding: local().binding } });
  const source = main(
    `await importArtifact("a", { url: input });`,
    `import { importArtifact } from "ws:artifacts";`,
  );
  await killWhenStalled(workspace, source, await stalling());
  expect(await workspace.artifacts.list()).toEqual([]);
  expect((await workspace.artifacts.create("a")).name).toBe("a");
});

describe("killing a run stops its upload", () => {
  async function publish(content, server) {
    const s3 = { endpoint: server.url, bucket: "bucket", accessKeyId: "id", secretAccessKey: "secret" };
    const assets = (ws) => createAssets({ ws, s3, bucket: createS3Bucket(s3) });
    const workspace = await openWith(
      { "/workspace/a": content },
      { modules: { "ws:assets": createAssetsModule() } },
      { assets },
    );
    await killWhenStalled(
      workspace,
      main(`await publish("a");`, `import { publish } from "ws:assets";`),
      server,
    );
  }

  test("of a small file", async () => publish("text", await stalling()));

  test("of a file in parts, which the service is told to drop", async () => {
    let onDelete;
    const dropped = new Promise((resolve) => (onDelete = resolve));
    const server = await stalling((request, response) => {
      if (request.method === "DELETE") onDelete(request.url);
      if (request.method === "PUT") return void request.resume();
      const started = "<InitiateMultipartUploadResult><UploadId>7</UploadId></InitiateMultipartUploadResult>";
      return response.end(started);
    });
    await publish("x".repeat(9 * 1024 * 1024), server);
    expect(await dropped).toMatch(/uploadId=7$/);
  });
});
