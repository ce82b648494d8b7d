const { execFileSync } = require("node:child_process");
const { existsSync, readFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { outputOf } = require("../support/application.js");
const { local, newDirectory, seeded, workingCopy } = require("../support/artifacts.js");

/** What an application prints that has a local `binding`, and never closes it. */
function withBinding(body, env) {
  const start = `const dir = ${JSON.stringify(newDirectory())};
    const binding = require("workcell/artifacts").createLocalArtifacts({ dir });`;
  return outputOf(`${start} ${body}`, "commonjs", env);
}

test("an application exits by itself, even while a client stalls in a request", async () => {
  const output = await withBinding(`
    const { remote, token } = await binding.create("a");
    const headers = { authorization: "Bearer " + token, "content-type": "application/x-git-upload-pack-request" };
    const stalled = require("node:http").request(remote + "/git-upload-pack", { method: "POST", headers });
    stalled.on("socket", (socket) => socket.unref()).write("00");
    for (const _ of [1, 2]) {
      console.log((await fetch(remote + "/info/refs?service=git-upload-pack", { headers })).status);
    }`);
  expect(output).toBe("200\n200\n");
});

test("without git, the error says what to install", async () => {
  const body = `await binding.create("a").catch((error) => console.log(error.code, error.message));
    console.log((await binding.list()).total);`;
  expect(await withBinding(body, { PATH: newDirectory() })).toMatch(/^INTERNAL_ERROR .*Install git.*\n0\n$/);
});

test("the host user's git configuration and hooks are not used", async () => {
  const home = newDirectory();
  writeFileSync(join(home, "pre-receive"), `#!/bin/sh\ntouch ${home}/ran\n`, { mode: 0o755 });
  writeFileSync(join(home, ".gitconfig"), `[core]\nhooksPath = ${home}\n[transfer]\nhideRefs = refs/heads\n`);
  const body = `const { remote, token } = await binding.create("a");
    const url = remote.replace("://", "://x:" + token + "@");
    const options = { cwd: ${JSON.stringify(await workingCopy())}, env: { PATH: process.env.PATH } };
    const git = (...args) => require("node:util").promisify(require("node:child_process").execFile)("git", args, options);
    await git("push", url, "main");
    console.log((await git("ls-remote", url)).stdout);`;
  const env = { HOME: home, GIT_CONFIG_GLOBAL: join(home, ".gitconfig"), GIT_NAMESPACE: "other" };
  expect(await withBinding(body, env)).toContain("refs/heads/main");
  expect(existsSync(join(home, "ran"))).toBe(false);
});

test("the password of an import is not among git's arguments", async () => {
  const { url, token, remote } = await seeded(local().client, "upstream");
  const bin = newDirectory();
  const real = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  writeFileSync(join(bin, "git"), `#!/bin/sh\necho "$@" >> ${bin}/log\nexec ${real} "$@"\n`, { mode: 0o755 });
  const body = `await binding.import({ source: { url: "${url}" }, target: { name: "copy" } });`;
  await withBinding(body, { PATH: `${bin}:${process.env.PATH}` });
  const log = readFileSync(join(bin, "log"), "utf8");
  expect(log).toContain(remote);
  for (const secret of [token, btoa(`x:${token}`)]) expect(log).not.toContain(secret);
});

test("the client is loaded only by the artifacts option, and the server not even then", async () => {
  const output = await outputOf(`
    const loaded = (part) => Object.keys(require.cache).some((path) => path.includes(part));
    new Workspace();
    console.log(loaded("/host/artifacts/client"));
    new Workspace({ artifacts: { binding: {} } });
    console.log(loaded("/host/artifacts/client"), loaded("/host/artifacts/local/"));`);
  expect(output).toBe("false\ntrue false\n");
});
