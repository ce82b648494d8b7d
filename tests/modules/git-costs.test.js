// What a guest leaves in a repository must not stall the application or fill its memory.
const { createGitClient } = require("workcell/git");
const { outputOf } = require("../support/application.js");
const { callGit, openWithGit } = require("../support/git-guest.js");
const { peakRssMb } = require("../support/peak-memory.js");
const { serve } = require("../support/servers.js");

const MIB = 1024 * 1024;
const dir = "/workspace";

async function repository(files, moduleOptions) {
  const entries = Object.entries({ a: "", ...files }).map(([name, content]) => [`${dir}/${name}`, content]);
  const workspace = await openWithGit(Object.fromEntries(entries), moduleOptions);
  await workspace.git.init({ dir });
  return workspace;
}

const cli = (workspace, ...argv) => callGit(workspace, "cli", { argv });

test("an ignore pattern that would backtrack is matched", async () => {
  const deep = `${"d/".repeat(60)}f`;
  const workspace = await repository({ ".gitignore": `${"**/d/".repeat(20)}b`, [deep]: "" });
  expect((await callGit(workspace, "status")).map(({ path }) => path)).toEqual([".gitignore", "a", deep]);
});

test("a run of blank lines in a message becomes one", async () => {
  const workspace = await repository();
  await cli(workspace, "commit", "--allow-empty", "-m", `a${"\n".repeat(100_000)}b`);
  expect((await callGit(workspace, "log", { depth: 0 }))[0].message).toBe("a\n\nb\n");
});

test("a server that never ends its answer fails the call", async () => {
  const workspace = await repository({}, { allowNetwork: true });
  const { url } = await serve((_, response) => {
    const more = () => response.write(Buffer.alloc(MIB));
    response.setHeader("content-type", "application/x-git-upload-pack-advertisement");
    response.on("drain", more);
    more();
  });
  expect(await callGit(workspace, "clone", { url, dir: "copy" })).toMatchObject({ code: "EFETCHFAIL" });
  await expect(workspace.fs.stat(`${dir}/copy`)).rejects.toMatchObject({ code: "ENOENT" });
});

test("a call that passes its memory limit changes nothing, and the next one works", async () => {
  const big = { [`${dir}/a`]: "", [`${dir}/big`]: new Uint8Array(40 * MIB) };
  const workspace = await openWithGit(big, {}, {}, createGitClient({ maxMemoryMb: 32 }));
  await workspace.git.init({ dir });
  expect((await cli(workspace, "add", "-A")).stderr).toContain("maxMemoryMb");
  expect(await workspace.git.lsFiles({ dir })).toEqual([]);
});

test("an object that inflates to 200 MiB never enters the application", async () => {
  const output = await outputOf(`
    const { createGitClient } = require("workcell/git");
    const { createGitModule } = require("workcell/modules/git");
    const { buffer } = require("node:stream/consumers");
    const modules = { "ws:git": createGitModule() };
    const workspace = new Workspace({ git: createGitClient(), backends: [new WorkerJavaScriptBackend({ modules })] });
    await workspace.git.init({ dir: "/workspace" });
    const deflate = require("node:zlib").createDeflate({ level: 1 });
    const zeros = Buffer.alloc(${MIB});
    deflate.write("blob ${200 * MIB}\\0");
    for (let written = 0; written < 200; written++) deflate.write(zeros);
    await workspace.fs.mkdir("/workspace/.git/objects/aa");
    await workspace.fs.writeFile("/workspace/.git/objects/aa/${"a".repeat(38)}", await buffer(deflate.end()));
    const before = (${peakRssMb})();
    const source = 'import { cli } from "ws:git"; export default () => cli({ argv: ["cat-file", "-p", "${"a".repeat(40)}"] })';
    const { value } = await (await workspace.runtime.exec(source)).result();
    console.log(JSON.stringify({ ...value, grownMb: (${peakRssMb})() - before }));
  `);
  const { exitCode, stderr, grownMb } = JSON.parse(output);
  expect([exitCode, stderr]).toEqual([128, expect.stringContaining("exceeds")]);
  expect(grownMb).toBeLessThan(50);
});
