const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const { join } = require("node:path");
const { setTimeout } = require("node:timers/promises");
const { attachDirectory } = require("workcell/host-directory");
const { attached, git, open, putInCopy, putOnHost, readCopy, readHost } = require("../support/attached.js");
const { newDirectory } = require("../support/directories.js");

const pathsOf = (changes) => changes.map(({ path }) => path);

test.each(["", "pkg"])(
  "what is copied from %j of a repository is what stock git does not ignore",
  async (part) => {
    const top = newDirectory();
    git(top, ["init", "-q"]);
    const names =
      ".env a.log keep.log build/x src/build doc/a.md doc/deep/b.md é.tmp e.tmp local.txt #x out/in/y";
    putOnHost(top, {
      ...Object.fromEntries(
        names.split(" ").flatMap((name) => [name, `pkg/${name}`].map((path) => [path, "x"])),
      ),
      ".gitignore":
        "\ufeff.env\r\n*.log\r\n!keep.log\r\nbuild/\r\n/doc/*.md\r\n?.tmp\r\n\\#x\r\nout\r\n!out/in\r\n",
      ".git/info/exclude": "local.txt\n",
      "pkg/.gitignore": "!a.log\n**/deep\n",
      "pkg/src/rules": "build\n",
      "pkg/src/.gitignore": { link: "rules" },
    });
    const workspace = open();
    await attachDirectory(workspace, join(top, part));
    const listed = git(join(top, part), ["ls-files", "-z", "--others", "--exclude-standard"]).split("\0");
    expect(Object.keys(await readCopy(workspace)).sort()).toEqual(listed.filter(Boolean).sort());
  },
);

test("a linked worktree has the exclusions of its repository", async () => {
  const top = newDirectory();
  git(top, ["init", "-q"]);
  git(top, ["-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-m", "a"]);
  git(top, ["worktree", "add", "linked"]);
  putOnHost(top, { ".git/info/exclude": "key\n", "linked/key": "secret", "linked/a": "a" });
  const workspace = open();
  await attachDirectory(workspace, join(top, "linked"));
  expect(await readCopy(workspace)).toEqual({ a: "a" });
});

test("a directory that the repository around it ignores is copied by its own rules", async () => {
  const top = newDirectory();
  putOnHost(top, { ".git/HEAD": "", ".gitignore": "*", "scratch/a": "a" });
  const workspace = open();
  await attachDirectory(workspace, join(top, "scratch"));
  expect(await readCopy(workspace)).toEqual({ a: "a" });
});

test("links stay links, and the storage and a pipe stay out", async () => {
  const directory = newDirectory();
  putOnHost(directory, { up: { link: ".." }, big: "x".repeat(600_000) });
  execFileSync("mkfifo", [join(directory, "pipe")]);
  const workspace = open({ storage: join(directory, "agent.db") });
  const project = await attachDirectory(workspace, directory);
  expect(await readCopy(workspace)).toEqual({ up: { link: ".." }, big: "x".repeat(600_000) });
  expect(project.skipped).toEqual([{ path: "pipe", reason: expect.stringContaining("pipe") }]);
  expect(await project.changes()).toEqual([]);

  await putInCopy(workspace, { "agent.db-journal": "x" });
  await expect(project.apply()).rejects.toMatchObject({ code: "ERR_APPLY_REFUSED" });
});

test("attaching again, after a reopening, moves only the host's changes and keeps the agent's", async () => {
  const storage = join(newDirectory(), "agent.db");
  const files = { same: "0", mine: "0", theirs: "0", both: "0", dropped: "0", "old/a": "0", "gone/a": "0" };
  const { directory, workspace, host, agent } = await attached(files, { storage });
  const { mtime, inode } = await workspace.fs.stat("/workspace/same");
  await agent({ mine: "agent", both: "agent", dropped: null, "old/new": "agent" });
  await workspace.close();
  host({ theirs: "1", both: "host", fresh: "host", old: null, gone: null });

  const reopened = open({ storage });
  const project = await attachDirectory(reopened, directory);
  expect(project).toMatchObject({
    updated: ["fresh", "gone", "gone/a", "old/a", "theirs"],
    conflicts: ["both"],
  });
  const copy = { same: "0", mine: "agent", theirs: "1", both: "agent", fresh: "host", "old/new": "agent" };
  expect(await readCopy(reopened)).toEqual(copy);
  expect(await reopened.fs.stat("/workspace/same")).toMatchObject({ mtime, inode });
  expect(pathsOf(await project.changes())).toEqual(["both", "dropped", "mine", "old", "old/new"]);
  await expect(project.apply()).rejects.toMatchObject({ code: "ECONFLICT", paths: ["both"] });

  host({ both: "agent" });
  await project.apply();
  expect(readHost(directory)).toEqual(copy);
  expect(await reopened.checkpoints.list()).toHaveLength(1);
});

test("an edit that keeps a file's size and time is noticed", async () => {
  const { directory, workspace, host, again } = await attached({ a: "old" });
  const rewind = () => fs.utimesSync(join(directory, "a"), 1000, 1000);
  rewind();
  // Only the stamp of a file that has been still for a while is relied on.
  await setTimeout(2100);
  expect((await again()).updated).toEqual([]);
  host({ a: "new" });
  rewind();
  await again();
  expect(await readCopy(workspace)).toEqual({ a: "new" });
});

test("the host's files are not written through a link that the agent made", async () => {
  const { workspace, host, agent, again } = await attached({ "src/a": "0" });
  await workspace.fs.mkdir("/elsewhere");
  await agent({ src: { link: "/elsewhere" } });
  host({ "src/b": "1" });
  expect((await again()).conflicts).toEqual(["src/b"]);
  expect(await workspace.fs.readdir("/elsewhere")).toEqual([]);
});

test("an ignored file that the agent made is not copied back once the host has filled it", async () => {
  const { workspace, project, host, agent, again } = await attached({ ".gitignore": ".env" });
  await agent({ ".env": "" });
  await project.apply();
  host({ ".env": "KEY=secret" });
  await agent({ ".gitignore": "" });
  await again();
  expect(await readCopy(workspace)).toEqual({ ".gitignore": "" });
});

test("restoring a checkpoint takes a change back, and does not detach", async () => {
  const { workspace, project, agent } = await attached({ a: "0" });
  const { id } = await workspace.checkpoints.create();
  await agent({ a: "1" });
  await workspace.checkpoints.restore(id);
  expect(await project.changes()).toEqual([]);
  await agent({ a: "2" });
  await project.apply();
  await workspace.checkpoints.restore(id);
  expect(await project.patch()).toMatch(/^-2\n.*\n\+0$/m);
});

test("a fork's work is applied once it is merged", async () => {
  const { directory, workspace, project } = await attached({ a: "0" });
  const fork = await workspace.fork();
  await putInCopy(fork, { a: "1" });
  expect(await project.changes()).toEqual([]);
  await fork.merge();
  await project.apply();
  expect(readHost(directory)).toEqual({ a: "1" });
});

test("another directory takes the place only when nothing would be lost", async () => {
  const { workspace, project, agent } = await attached({ a: "0" });
  const other = newDirectory();
  putOnHost(other, { b: "0" });
  await agent({ a: "1" });
  await expect(attachDirectory(workspace, other)).rejects.toMatchObject({ code: "ECONFLICT" });
  await project.apply();
  await attachDirectory(workspace, other);
  expect(await readCopy(workspace)).toEqual({ b: "0" });
  await expect(project.apply()).rejects.toMatchObject({ code: "ESTALE" });
});

test("after its checkpoint is deleted, attaching again keeps the agent's files", async () => {
  const { workspace, project, agent, again } = await attached({ a: "0", b: "0" });
  await agent({ a: "1" });
  for (const { id } of await workspace.checkpoints.list()) await workspace.checkpoints.delete(id);
  await expect(project.changes()).rejects.toMatchObject({ code: "ESTALE" });
  expect((await again()).conflicts).toEqual(["a"]);
  expect(await readCopy(workspace)).toEqual({ a: "1", b: "0" });
});

test("bad arguments are named", async () => {
  const { directory, workspace, project } = await attached({ a: "0" });
  await expect(attachDirectory(workspace, join(directory, "x"))).rejects.toMatchObject({ code: "ENOENT" });
  await expect(attachDirectory(workspace, join(directory, "a"))).rejects.toMatchObject({ code: "ENOTDIR" });
  await expect(attachDirectory(workspace, directory, { at: "/workspace/a/b" })).rejects.toThrow(/is a file/);
  await expect(attachDirectory(workspace, directory, { at: "here" })).rejects.toThrow(/absolute path/);
  await expect(project.apply({ path: ["a"] })).rejects.toThrow(/"paths"/);
  await expect(project.apply({ paths: ["../a"] })).rejects.toThrow(/no change at \.\.\/a/);
});

test.each([1, 2, 3, 4])("random edits, attaches and partial applies lose nothing (seed %i)", async (seed) => {
  const pick = (items) => {
    seed = (seed * 48271) % 2147483647;
    return items[seed % items.length];
  };
  const { directory, workspace, project, host, agent, again } = await attached({});
  const expected = {};
  // Each side has names of its own, which change between file, link and directory, under shared parents.
  async function edit(put, owner, step) {
    const name = `${pick(["", "x/", "x/y/"])}${owner}${pick([1, 2])}`;
    const made = pick([
      {},
      { [name]: `${step}` },
      { [`${name}/in`]: `${step}` },
      { [name]: { link: `l${step}` } },
    ]);
    delete expected[name];
    delete expected[`${name}/in`];
    Object.assign(expected, made);
    await put({ [name]: null });
    await put(made);
  }
  for (let step = 0; step < 60; step++) {
    const action = pick(["host", "agent", "agent", "attach", "apply"]);
    if (action === "host") await edit(host, "h", step);
    if (action === "agent") await edit(agent, "a", step);
    if (action === "attach") {
      expect((await again()).conflicts).toEqual([]);
      expect(await readCopy(workspace)).toEqual(expected);
    }
    const changes = action === "apply" ? await project.changes() : [];
    if (changes.length > 0) await project.apply({ paths: [pick(changes).path] });
  }
  git(directory, ["apply", "--allow-empty"], await project.patch());
  expect(readHost(directory)).toEqual(expected);
  await again();
  await project.apply();
  expect(await project.changes()).toEqual([]);
  expect([readHost(directory), await readCopy(workspace)]).toEqual([expected, expected]);
});
