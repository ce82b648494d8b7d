const fs = require("node:fs");
const { join } = require("node:path");
const { attached, git, readHost } = require("../support/attached.js");
const { newDirectory } = require("../support/directories.js");
const { onLinux } = require("../support/linux.js");

const modeOf = (...path) => fs.statSync(join(...path)).mode & 0o7777;

test("apply leaves what stock git makes of the patch", async () => {
  const files = {
    crlf: "a\r\nb\r\n",
    binary: Buffer.from([0, 255, 1]),
    "moved ü": "stays the same\n",
    "was-dir/deep/a": "a",
    "was-file": "f",
    "was-link": { link: "crlf" },
    "to-link/a": "a",
    "kept/a": "a",
    script: "#!/bin/sh\n",
  };
  const { directory, workspace, project, agent } = await attached(files);
  const judge = newDirectory();
  fs.cpSync(directory, judge, { recursive: true, verbatimSymlinks: true });
  await agent({ "was-dir": null, "was-file": null, "was-link": null, "moved ü": null });
  await agent({
    crlf: "a\r\nc\r\n",
    binary: new Uint8Array(700_000).fill(200),
    "new/deep/moved": "stays the same\n",
    "was-dir": "file",
    "was-file/a": "a",
    "was-link": "file",
    "to-link": { link: "kept" },
    "new/up": { link: "../crlf" },
  });
  await workspace.fs.chmod("/workspace/script", 0o755);

  git(judge, ["apply"], await project.patch());
  const changes = await project.changes();
  expect(changes).toContainEqual({ path: "to-link/a", change: "deleted", type: "file" });
  expect(await project.apply()).toEqual(changes);
  expect(readHost(directory)).toEqual(readHost(judge));
  expect(modeOf(directory, "script")).toBe(modeOf(judge, "script"));
  expect([await project.changes(), await project.patch(), await project.apply()]).toEqual([[], "", []]);
});

test("paths choose changes, with the directories that they need, and the rest stay", async () => {
  const { directory, project, agent } = await attached({ a: "0\n", ab: "0\n" });
  await agent({ a: "1\n", ab: "1\n", "new/one": "1", "new/two": "2" });
  expect(await project.apply({ paths: [] })).toEqual([]);
  await project.apply({ paths: ["./a", "/workspace/new/one"] });
  expect(readHost(directory)).toEqual({ a: "1\n", ab: "0\n", "new/one": "1" });
  expect(await project.changes()).toEqual([
    { path: "ab", change: "modified", type: "file" },
    { path: "new/two", change: "added", type: "file" },
  ]);
  expect(await project.patch()).toContain("-0\n+1\n");
});

test("a private file stays private, a hard link's twin is untouched, and nothing becomes set-user-id", async () => {
  const { top, directory, workspace, project, agent } = await attached({ a: "0" });
  fs.chmodSync(join(directory, "a"), 0o600);
  fs.linkSync(join(directory, "a"), join(top, "twin"));
  await agent({ a: "1", b: "1" });
  await workspace.fs.chmod("/workspace/b", 0o6777);
  await project.apply();
  expect([modeOf(directory, "a"), modeOf(directory, "b")]).toEqual([0o600, 0o755]);
  expect(readHost(top)).toMatchObject({ twin: "0", "repo/a": "1" });
});

test("a deleted directory keeps what was not copied in", async () => {
  const { directory, project, agent } = await attached({ ".gitignore": ".env", "d/a": "0", "d/.env": "key" });
  await agent({ d: null });
  await project.apply();
  expect(readHost(directory)).toEqual({ ".gitignore": ".env", "d/.env": "key" });
});

const PROJECT = {
  ".git/config": "[core]",
  ".gitignore": ".env\nnode_modules\n",
  ".env": "key",
  "node_modules/p/index.js": "0",
  "src/a": "0",
  "lib/.env": "key",
  first: "0",
  vendor: { link: "../outside" },
};

/** The refusal names `path`, and not even the harmless change beside it is written. */
async function expectRefusal(code, path, onHost, ...byAgent) {
  const { top, project, host, agent } = await attached(PROJECT);
  for (const changes of [{ first: "1" }, ...byAgent]) await agent(changes);
  host(onHost);
  const before = readHost(top);
  const error = await project.apply().catch((error) => error);
  expect(error).toMatchObject({ code, message: expect.stringContaining(path) });
  expect(error.paths).toContain(path);
  expect(readHost(top)).toEqual(before);
}

test.each([
  ["an edit on both sides", "src/a", { "src/a": "h" }, { "src/a": "a" }],
  ["an edit of what the host deleted", "src/a", { "src/a": null }, { "src/a": "a" }],
  ["a deletion of what the host edited", "src/a", { "src/a": "h" }, { src: null }],
  ["a new file on both sides", "new", { new: "h" }, { new: "a" }],
  ["a new file in a directory that is gone", "src/b", { src: null }, { "src/b": "a" }],
  ["a file that became a link", "src/a", { "src/a": { link: "../../outside/secret" } }, { "src/a": "a" }],
  ["a parent that became a link", "src/secret", { src: { link: "../outside" } }, { "src/secret": "a" }],
  ["a deletion under a new link", "src/a", { src: { link: "../outside" } }, { "src/a": null }],
  ["a new directory where the host made a link", "new", { new: { link: "../outside" } }, { "new/x": "a" }],
  ["a link over a directory with an ignored file", "lib", {}, { lib: { link: "src" } }],
])("%s is a conflict", (_, path, onHost, byAgent) => expectRefusal("ECONFLICT", path, onHost, byAgent));

test.each([
  ".git/config",
  ".git/hooks/pre-commit",
  ".GIT/config",
  "src/.git",
  "src/.gIt/hooks/x",
  ".git./config",
  ".git /config",
  "GIT~1/config",
  ".g\u200cit/config",
  ".git::$INDEX_ALLOCATION/config",
  "src\\.git\\config",
  ".env",
  "lib/.env",
  "node_modules/p/index.js",
])("writing %j is refused", (path) => expectRefusal("ERR_APPLY_REFUSED", path, {}, { [path]: "key" }));

test.each([
  ["an absolute path", "/workspace/first", {}],
  ["the parent", "../..", {}],
  ["a neighbour", "../../outside/secret", {}],
  ["a link of the host's", "../vendor/secret", {}],
  ["another new link", "up/..", { "src/up": { link: ".." } }],
  ["a name that may become a link", "later/../a", {}],
  [".git", "../.Git/hooks", {}],
  ["itself", "link", {}],
])("a link to %s is refused", (_, link, others) =>
  expectRefusal("ERR_APPLY_REFUSED", "src/link", {}, others, { "src/link": { link } }),
);

test.each([["gitdir: store\n"], [{ link: "store" }]])(
  "a repository behind a .git of %j is kept out",
  async (dotGit) => {
    const { project, workspace, agent } = await attached({ ".git": dotGit, "store/config": "[core]" });
    expect(await workspace.fs.readdir("/workspace")).toEqual([]);
    await agent({ "store/hooks/pre-commit": "x", hooks: { link: "store/hooks" } });
    for (const path of ["store/hooks/pre-commit", "hooks"]) {
      await expect(project.apply({ paths: [path] })).rejects.toMatchObject({ code: "ERR_APPLY_REFUSED" });
    }
  },
);

test("a link of the host's is replaced, and not written through", async () => {
  const { top, project, agent } = await attached({
    out: { link: "../outside" },
    f: { link: "../outside/secret" },
  });
  await agent({ out: null, f: null });
  await agent({ "out/secret": "agent", f: "agent" });
  await project.apply();
  expect(readHost(top)).toEqual({
    "outside/secret": "secret",
    "repo/out/secret": "agent",
    "repo/f": "agent",
  });
});

test("a deletion does not go through a link that the same apply makes", async () => {
  const { directory, project, agent } = await attached({ "a/file": "0", "b/file": "0" });
  await agent({ a: { link: "b" } });
  await project.apply();
  expect(readHost(directory)).toEqual({ a: { link: "b" }, "b/file": "0" });
});

test("the directory itself may not have become a link", async () => {
  const { top, directory, project, agent } = await attached({});
  await agent({ new: "agent" });
  fs.rmdirSync(directory);
  fs.symlinkSync("outside", directory);
  await expect(project.apply()).rejects.toMatchObject({ code: expect.stringMatching(/ELOOP|ENOTDIR/) });
  expect(readHost(join(top, "outside"))).toEqual({ secret: "secret" });
});

describe("while apply is writing", () => {
  afterEach(() => jest.restoreAllMocks());

  /** Calls `action` just before the first call of `fs[name]`. */
  function interrupt(name, action) {
    const real = fs[name];
    const spy = jest.spyOn(fs, name).mockImplementationOnce((...args) => {
      action();
      return real(...args);
    });
    return spy;
  }

  test("an edit on the host is still a conflict", async () => {
    const { directory, project, host, agent } = await attached({ a: "0", b: "0" });
    await agent({ a: "agent", b: "agent" });
    interrupt("fchmodSync", () => host({ b: "host" }));
    await expect(project.apply()).rejects.toMatchObject({ code: "ECONFLICT", paths: ["b"] });
    expect(readHost(directory)).toEqual({ a: "0", b: "host" });
  });

  test("a full disk changes nothing", async () => {
    const { directory, project, agent } = await attached({ a: "0", b: "0" });
    await agent({ a: null, b: "agent" });
    interrupt("fchmodSync", () => {
      throw Object.assign(new Error("no space"), { code: "ENOSPC" });
    });
    await expect(project.apply()).rejects.toMatchObject({ code: "ENOSPC" });
    expect(readHost(directory)).toEqual({ a: "0", b: "0" });
  });

  onLinux("a path through a descriptor").each(["fchmodSync", "unlinkSync", "mkdirSync", "renameSync"])(
    "a directory that is swapped for a link before %s leads nowhere",
    async (call) => {
      const { top, directory, project, agent } = await attached({ "src/secret": "0" });
      await agent({ "src/secret": null, "src/new/a": "agent", "src/b": "agent" });
      const { renameSync, symlinkSync } = fs;
      const spy = interrupt(call, () => {
        renameSync(join(directory, "src"), join(directory, "aside"));
        symlinkSync("../outside", join(directory, "src"));
      });
      await expect(project.apply()).rejects.toThrow(/src\//);
      expect(spy).toHaveBeenCalled();
      expect(fs.readdirSync(join(top, "outside"))).toEqual(["secret"]);
    },
  );
});
