const { createHash } = require("node:crypto");
const { deflateSync } = require("node:zlib");
const { WorkerJavaScriptBackend } = require("workcell/backends/worker-javascript");
const { createGitModule } = require("workcell/modules/git");
const { addEntries } = require("../../support/files.js");
const { callGit } = require("../../support/git-guest.js");
const { gitRepository } = require("../../support/git-repository.js");

/** `/repo` lies outside the guest's root, and `/root/in` is a repository inside it. */
async function confined(options) {
  const backend = new WorkerJavaScriptBackend({ root: "/root", modules: { "ws:git": createGitModule() } });
  const outside = await gitRepository({ secret: "secret\n" }, { backends: [backend], ...options });
  const { ws } = outside;
  const dir = "/root/in";
  const write = (entries) => addEntries(ws.fs, entries);
  await write({ "/root/in/d/secret": "mine\n" });
  await ws.git.init({ dir });
  await ws.git.add({ dir, all: true });
  await ws.git.commit({ dir, message: "first" });

  const git = (command, cwd = dir) => callGit(ws, "cli", { argv: command.split(" "), cwd });
  async function expectRefusal(words, ...call) {
    const before = await outside.contents();
    expect((await git(...call)).stderr).toContain(words);
    expect(await outside.contents()).toEqual(before);
  }
  return { outside, fs: ws.fs, git, dir, write, expectRefusal };
}

test.each([
  ["../../repo/.git", "gitdir: ../../repo/.git\n", "leads outside /root"],
  ["a link", { link: "/repo/.git" }, "symbolic link"],
])("a .git that is %s cannot lead outside", async (_, dotGit, words) => {
  const { outside, write, expectRefusal } = await confined();
  await write({ "/root/other/.git": dotGit });
  expect(await outside.ws.git.log({ dir: "/root/other" })).toHaveLength(1);
  for (const command of ["log", "init"]) await expectRefusal(words, command, "/root/other");
});

test.each(["objects", "refs", "index", "config"])("a link at .git/%s is not followed", async (name) => {
  const { fs, dir, expectRefusal } = await confined();
  await fs.rm(`${dir}/.git/${name}`, { recursive: true });
  await fs.symlink(`/repo/.git/${name}`, `${dir}/.git/${name}`);
  await expectRefusal("symbolic link", "commit -m m");
});

test("the search for a repository stops at the root", async () => {
  const { outside, git } = await confined();
  await outside.ws.git.init();
  expect((await git("rev-parse --show-toplevel", "/root/in/d")).stdout).toBe("/root/in\n");
  expect((await git("rev-parse --show-toplevel", "/root")).stderr).toContain("not a git repository");
});

test("core.worktree and alternates are refused", async () => {
  const { outside, git, dir, write } = await confined();
  await outside.ws.git.configSet({ dir, path: "core.worktree", value: "/repo" });
  expect((await git("status --porcelain")).stderr).toContain("core.worktree");
  await write({ [`${dir}/.git/objects/info/alternates`]: "/repo/.git/objects\n" });
  const oid = await outside.git.revParse({ ref: "HEAD" });
  expect((await git(`cat-file -p ${oid}`)).stderr).toContain("alternates");
});

test("a link in place of a tracked directory is neither read nor written through", async () => {
  const { outside, fs, git, dir } = await confined();
  await fs.rm(`${dir}/d`, { recursive: true });
  await fs.symlink("/repo", `${dir}/d`);
  const { stdout, stderr } = await git("diff");
  expect(stderr).toBe("");
  expect(stdout).toContain("-mine");
  expect(stdout).not.toContain("+secret");
  await git("reset --hard");
  expect([await outside.read("secret"), await fs.readFile(`${dir}/d/secret`, "utf8")]).toEqual([
    "secret\n",
    "mine\n",
  ]);
});

test.each(["..", ".git", ".GIT", "a/../../x"])("a tree entry named %s is not checked out", async (name) => {
  const { outside, dir, write, expectRefusal } = await confined();
  async function store(type, content) {
    const object = Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content]);
    const oid = createHash("sha1").update(object).digest("hex");
    await write({ [`${dir}/.git/objects/${oid.slice(0, 2)}/${oid.slice(2)}`]: deflateSync(object) });
    return oid;
  }
  const { tree: inner } = await outside.ws.git.show({ dir, ref: "HEAD" });
  const tree = await store(
    "tree",
    Buffer.concat([Buffer.from(`40000 ${name}\0`), Buffer.from(inner, "hex")]),
  );
  const ref = await store(
    "commit",
    Buffer.from(`tree ${tree}\nauthor a <a> 1 +0000\ncommitter a <a> 1 +0000\n\nm\n`),
  );
  await expectRefusal("unsafe path", `checkout -f ${ref}`);
});
