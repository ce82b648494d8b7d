const { createGitClient } = require("workcell/git");
const { createGitModule } = require("workcell/modules/git");
const { saying } = require("../support/failures.js");
const { callGit, openWithGit } = require("../support/git-guest.js");
const { startGitServer } = require("../support/git-server.js");
const { open } = require("../support/guest.js");

const message = (text) => ({ message: expect.stringContaining(text) });

/** A workspace whose client is the application's own, and notes what it is asked. */
async function recording(moduleOptions, backendOptions) {
  const calls = [];
  const method = (name) => async (options) => void calls.push([name, options]);
  const client = Object.fromEntries(
    ["status", "diff", "log", "clone", "cli"].map((name) => [name, method(name)]),
  );
  const entries = { "/workspace/repo": null, "/workspace/link": { link: "/outside" }, "/outside": null };
  const workspace = await openWithGit(entries, moduleOptions, backendOptions, () => client);
  return { calls, call: (...args) => callGit(workspace, ...args) };
}

test("a guest commits its work in the root, and reads it back", async () => {
  const workspace = await openWithGit({ "/workspace/a.txt": "one\n" });
  for (const argv of [["init"], ["add", "-A"], ["commit", "-m", "push"]]) {
    expect(await callGit(workspace, "cli", { argv })).toMatchObject({ stderr: "", exitCode: 0 });
  }
  await workspace.fs.writeFile("/workspace/a.txt", "two\n");
  expect(await callGit(workspace, "status")).toEqual([{ path: "a.txt", index: " ", worktree: "M" }]);
  expect(await callGit(workspace, "diff", { paths: ["a.txt"] })).toContain("-one\n+two\n");
  expect(await callGit(workspace, "log", { depth: 1 })).toMatchObject([{ message: "push\n" }]);
  expect(await callGit(workspace, "cli", { argv: ["stash", "push"] })).toMatchObject({ exitCode: 0 });
  expect(await callGit(workspace, "status", null)).toEqual([]);
});

test("the client gets absolute directories, and no -C", async () => {
  const { calls, call } = await recording({ allowNetwork: true });
  await call("log", { dir: "repo", ref: "main", depth: null });
  await call("clone", { url: "u", dir: "new/copy", noTags: false });
  await call("cli", { argv: ["-C", "../new", "commit", "-m", "--git-dir is gone"], cwd: "repo", stdin: "x" });
  await call("cli", { argv: ["-C", "/workspace/repo", "status"], cwd: "/outside" });
  expect(calls).toEqual([
    ["log", { dir: "/workspace/repo", ref: "main" }],
    ["clone", { url: "u", dir: "/workspace/new/copy", noTags: false }],
    ["cli", { argv: ["commit", "-m", "--git-dir is gone"], cwd: "/workspace/new", stdin: "x" }],
    ["cli", { argv: ["status"], cwd: "/workspace/repo" }],
  ]);
});

test.each(["/outside", "..", "link", "link/new"])("the directory %s never reaches a client", async (dir) => {
  const { calls, call } = await recording({ allowNetwork: true });
  const lines = [
    ["-C", dir, "status"],
    ["init", dir],
    ["init", "--quiet", "-b", "main", "--", dir],
    ["clone", "--depth", "1", "u", dir],
    ["clone", "--origin", "o", "u", dir],
  ];
  const attempts = [
    ...["status", "diff", "log"].map((name) => [name, { dir }]),
    ["clone", { url: "u", dir }],
    ["cli", { argv: ["status"], cwd: dir }],
    ...lines.map((argv) => ["cli", { argv }]),
  ];
  for (const attempt of attempts) expect(await call(...attempt)).toHaveProperty("code");
  expect(calls).toEqual([]);
});

test.each([
  ["status", { dir: "missing" }, { code: "ENOENT" }],
  ["status", "repo", message("must be an object")],
  ["status", { gitdir: "/outside" }, message("gitdir")],
  ["diff", { paths: "a.txt" }, message("paths must be")],
  ["log", { depth: "1" }, message("depth must be")],
  ["clone", {}, message("url must be")],
  ["clone", { url: "u", headers: { a: 1 } }, message("headers must be")],
  ["clone", { url: "u", noTags: 1 }, message("noTags must be")],
  ["cli", { argv: [["push"]] }, message("argv[0] must be")],
  ["cli", { argv: [], env: "x" }, message("env must be")],
  ["cli", { argv: ["-C"] }, message("requires a value")],
  ["cli", { argv: ["clone", "https://example.test/link.git"] }, { code: expect.any(String) }],
  ["cli", { argv: ["-c", "a.b=c", "init", "/outside"] }, { exitCode: 129 }],
  ...[["-C", ".", "-C", "."], ["-Crepo"], ["log", "--git-dir", "x"], ["--work-tree=x", "log"]].map((argv) => [
    "cli",
    { argv },
    saying("EACCES", "path overrides"),
  ]),
])("%s(%j) is refused", async (name, options, refusal) => {
  const { calls, call } = await recording({ allowNetwork: true });
  expect(await call(name, options)).toMatchObject(refusal);
  expect(calls).toEqual([]);
});

test("network commands need allowNetwork, whatever the egress", async () => {
  const { calls, call } = await recording({}, { egress: { mode: "direct" } });
  const refusal = saying("EACCES", "allowNetwork");
  expect(await call("clone", { url: "u" })).toMatchObject(refusal);
  for (const name of ["clone", "fetch", "pull", "push", "ls-remote", "submodule"]) {
    expect(await call("cli", { argv: ["-C", "repo", name] })).toMatchObject(refusal);
  }
  expect(calls).toEqual([]);
});

test("with allowNetwork a guest clones, though it has no egress", async () => {
  const server = await startGitServer();
  try {
    const { url } = server.repository("project", { "a.txt": "one\n" });
    const workspace = await openWithGit({}, { allowNetwork: true });
    await callGit(workspace, "clone", { url, dir: "copy", headers: { "x-note": "hello" } });
    expect(await workspace.fs.readFile("/workspace/copy/a.txt", "utf8")).toBe("one\n");
    expect(server.requests[0].headers["x-note"]).toBe("hello");
  } finally {
    await server.close();
  }
});

test("a read-only backend reads, and has no cli or clone", async () => {
  const workspace = await openWithGit({ "/workspace/a.txt": "" }, {}, { access: "read" });
  await workspace.git.init({ dir: "/workspace" });
  expect(await callGit(workspace, "status")).toEqual([{ path: "a.txt", index: " ", worktree: "?" }]);
  expect(await callGit(workspace, "cli", { argv: ["status"] })).toMatchObject(message("write access"));
  expect(await callGit(workspace, "clone", { url: "u" })).toMatchObject(message("write access"));
});

test("without the git option, the backend connects and each call rejects", async () => {
  const workspace = open({ modules: { "ws:git": createGitModule({ allowNetwork: true }) } });
  for (const call of [
    ["status"],
    ["diff"],
    ["log"],
    ["clone", { url: "u" }],
    ["cli", { argv: ["--help"] }],
  ]) {
    expect(await callGit(workspace, ...call)).toMatchObject(message("git is not configured"));
  }
});

test("the client is not built until a guest calls it", async () => {
  const factory = jest.fn(createGitClient());
  const workspace = await openWithGit({}, {}, {}, factory);
  await callGit(workspace, "cli", { argv: ["push"] });
  expect(factory).not.toHaveBeenCalled();
});

test("the description says whether the network is allowed, and bad options throw", () => {
  expect(createGitModule().description).toContain("not allowed");
  expect(createGitModule({ allowNetwork: true }).description).not.toContain("not allowed");
  expect(() => createGitModule({ allowNetwork: "no" })).toThrow("must be a boolean");
  expect(() => createGitModule({ allownetwork: true })).toThrow('Did you mean "allowNetwork"');
});
