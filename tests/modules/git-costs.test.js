// Git runs in the application, so what a guest leaves in a repository must not stall it or fill its memory.
const { deflateSync } = require("node:zlib");
const { callGit, openWithGit } = require("../support/git-guest.js");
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

test("a huge setting is neither written nor parsed", async () => {
  const workspace = await repository();
  const value = `x${" ".repeat(200_000)}y`;
  expect((await cli(workspace, "config", "a.b", value)).stderr).toContain("at most 4,096");
  expect((await cli(workspace, "config", "core.bare")).stdout).toBe("false\n");
  await workspace.fs.writeFile(`${dir}/.git/config`, `[a]\nb = ${value}`);
  expect((await cli(workspace, "config", "a.b")).stderr).toContain("at most 4,096");
});

test("a run of blank lines in a message becomes one", async () => {
  const workspace = await repository();
  await cli(workspace, "commit", "-m", `a${"\n".repeat(100_000)}b`);
  expect((await callGit(workspace, "log", { depth: 0 }))[0].message).toBe("a\n\nb\n");
});

describe("a call stops at 256 MiB", () => {
  test("of a server's answer", async () => {
    const workspace = await repository({}, { allowNetwork: true });
    const { url } = await serve((_, response) => {
      const more = () => response.write(Buffer.alloc(MIB));
      response.on("drain", more);
      more();
    });
    expect((await callGit(workspace, "clone", { url, dir: "copy" })).message).toContain("256 MiB");
    await expect(workspace.fs.stat(`${dir}/copy`)).rejects.toMatchObject({ code: "ENOENT" });
  });

  test("of an inflated object", async () => {
    const name = `.git/objects/aa/${"a".repeat(38)}`;
    const workspace = await repository();
    await workspace.fs.mkdir(`${dir}/.git/objects/aa`);
    await workspace.fs.writeFile(`${dir}/${name}`, deflateSync(Buffer.alloc(257 * MIB), { level: 1 }));
    expect((await cli(workspace, "cat-file", "-s", "a".repeat(40))).stderr).toContain("256 MiB");
  });

  test("of files", async () => {
    const workspace = await repository();
    await workspace.fs.writeFile(`${dir}/big`, new Uint8Array(257 * MIB));
    expect((await cli(workspace, "add", "-A")).stderr).toContain("256 MiB");
    expect(await workspace.git.lsFiles({ dir })).toEqual([]);
  });
});
