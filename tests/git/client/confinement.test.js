const { createHash } = require("node:crypto");
const { deflateSync } = require("node:zlib");
const { withoutLinks } = require("../../../dist/host/workspace/fs/without-links.js");
const { confinedTo } = require("../../../dist/host/git/confine.js");
const { addEntries } = require("../../support/files.js");
const { expectRefusal, gitRepository } = require("../../support/git-repository.js");

/** `/repo` lies outside the root, and `/root/in` is a repository inside it. */
async function confined() {
  const outside = await gitRepository({ secret: "secret\n" });
  const git = confinedTo(outside.ws.git, "/root");
  const dir = "/root/in";
  await git.init({ dir });
  const write = (entries) => addEntries(outside.ws.fs, entries);
  await write({ "/root/in/d/secret": "mine\n" });
  await git.add({ dir, all: true });
  await git.commit({ dir, message: "first" });
  return { outside, fs: outside.ws.fs, git, dir, write };
}

test("a directory, a .git file or a .git link cannot lead outside", async () => {
  const { outside, git, write } = await confined();
  await write({
    "/root/file/.git": "gitdir: ../../repo/.git\n",
    "/root/link/.git": { link: "/repo/.git" },
    "/root/alias": { link: "/repo" },
  });
  expect(await outside.ws.git.log({ dir: "/root/file" })).toHaveLength(1);
  for (const dir of ["/repo", "/root/../repo", "/root/file", "/root/link", "/root/alias"]) {
    await expectRefusal(outside, () => git.log({ dir }), "EPATHOUTSIDE");
    await expectRefusal(outside, () => git.init({ dir }), "EPATHOUTSIDE");
  }
});

test.each(["objects", "refs", "index", "config"])("a link at .git/%s is not followed", async (name) => {
  const { outside, fs, git, dir } = await confined();
  await fs.rm(`${dir}/.git/${name}`, { recursive: true });
  await fs.symlink(`/repo/.git/${name}`, `${dir}/.git/${name}`);
  await expectRefusal(outside, () => git.commit({ dir, message: "m" }), "EPATHOUTSIDE");
});

test("the search for a repository stops at the root", async () => {
  const { outside, git } = await confined();
  await outside.ws.git.init();
  expect(await git.repoRoot({ dir: "/root/in/d" })).toBe("/root/in");
  await expect(git.repoRoot({ dir: "/root/other" })).rejects.toMatchObject({ code: "ENOTAREPO" });
});

test("core.worktree and alternates have no effect", async () => {
  const { outside, git, dir, write } = await confined();
  await git.configSet({ dir, path: "core.worktree", value: "/repo" });
  await write({ [`${dir}/.git/objects/info/alternates`]: "/repo/.git/objects\n" });
  expect(await git.status({ dir })).toEqual([]);
  const oid = await outside.git.revParse({ ref: "HEAD" });
  await expect(git.catFile({ dir, oid })).rejects.toThrow("unknown revision");
});

test("a link in place of a tracked directory is neither read nor written through", async () => {
  const { outside, fs, git, dir } = await confined();
  await fs.rm(`${dir}/d`, { recursive: true });
  await fs.symlink("/repo", `${dir}/d`);
  expect(await git.diff({ dir })).not.toContain("+secret");
  await git.reset({ dir, hard: true });
  expect([await outside.read("secret"), await fs.readFile(`${dir}/d/secret`, "utf8")]).toEqual([
    "secret\n",
    "mine\n",
  ]);
});

test.each([
  ["readFile", (git, dir) => git.diff({ dir })],
  ["writeFile", (git, dir) => git.reset({ dir, hard: true })],
])("a link that appears just before %s is not followed", async (method, act) => {
  const { fs, git, dir, outside } = await confined();
  await fs.writeFile(`${dir}/d/secret`, "edited\n");
  const linkless = withoutLinks(fs);
  const original = linkless[method];
  jest.spyOn(linkless, method).mockImplementation(async (path, ...rest) => {
    if (path === `${dir}/d/secret`) {
      await fs.rm(`${dir}/d`, { recursive: true, force: true });
      await fs.symlink("/repo", `${dir}/d`);
    }
    return original(path, ...rest);
  });
  await expect(act(git, dir)).rejects.toMatchObject({ code: "EPATHOUTSIDE" });
  expect(await outside.read("secret")).toBe("secret\n");
});

test.each(["..", ".git", ".GIT", "a/../../x"])("a tree entry named %s is not checked out", async (name) => {
  const { outside, git, dir, write } = await confined();
  async function store(type, content) {
    const object = Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content]);
    const oid = createHash("sha1").update(object).digest("hex");
    await write({ [`${dir}/.git/objects/${oid.slice(0, 2)}/${oid.slice(2)}`]: deflateSync(object) });
    return oid;
  }
  const { tree: inner } = await git.show({ dir, ref: "HEAD" });
  const tree = await store(
    "tree",
    Buffer.concat([Buffer.from(`40000 ${name}\0`), Buffer.from(inner, "hex")]),
  );
  const ref = await store(
    "commit",
    Buffer.from(`tree ${tree}\nauthor a <a> 1 +0000\ncommitter a <a> 1 +0000\n\nm\n`),
  );
  await expectRefusal(outside, () => git.checkout({ dir, ref, force: true }), "ECHECKOUTFAIL", "unsafe path");
});
