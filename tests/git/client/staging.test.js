const { ADA, expectRefusal, gitRepository } = require("../../support/git-repository.js");

describe("status and add", () => {
  test("tell the index from the working tree", async () => {
    const { git, write, remove, status } = await gitRepository({ a: "1", b: "1", c: "1", d: "1" });
    await write({ a: "2", e: "1", "f/g": "1" });
    await remove("b");
    await git.add({ paths: ["a", "b", "e"] });
    await git.rm({ paths: ["d"] });
    await write({ a: "3" });
    await remove("c");
    expect(await status()).toEqual(["MM a", "D  b", " D c", "D? d", "A  e", " ? f/g"]);
    await git.add({ all: true, trackedOnly: true });
    expect(await status()).toEqual(["M  a", "D  b", "D  c", "D? d", "A  e", " ? f/g"]);
  });

  test("see an edit of the same size in the same millisecond, even after the index is written again", async () => {
    let time = 1_000_000;
    const { git, write, status } = await gitRepository({ a: "one" }, { now: () => time });
    await write({ a: "two" });
    expect(await status()).toEqual([" M a"]);
    time += 5000;
    await write({ b: "" });
    await git.add({ paths: ["b"] });
    expect(await status()).toEqual([" M a", "A  b"]);
  });

  test("do not read files that have not changed", async () => {
    let [time, step] = [1_000_000, 1];
    const { ws, status } = await gitRepository({ a: "1" }, { now: () => (time += step) });
    step = 0;
    time = (await ws.fs.stat("/repo/a")).mtime;
    await ws.fs.writeFile("/repo/a", "2");
    expect(await status()).toEqual([]);
  });

  test("keep executable bits, links and names as stock git does", async () => {
    const names = { "é/😀": "1", "é/\uffee": "2", "a.b": "3", "a/b": "4", 'q"\nr': "5", link: { link: "a" } };
    const { ws, git, status, commit, judge } = await gitRepository(names);
    await ws.fs.chmod("/repo/a.b", 0o755);
    expect(await status()).toEqual([" M a.b"]);
    await commit({});
    const [changes, files, tree] = await judge("status --porcelain", "ls-files -z", "ls-tree HEAD a.b link");
    expect(changes).toBe("");
    expect(await git.lsFiles()).toEqual(files.split("\0").slice(0, -1));
    expect(tree).toMatch(/^100755 .*\n120000 /);
  });

  test("ignore what stock git ignores", async () => {
    const { git, write, judge } = await gitRepository();
    await write({ ".gitignore": "*.log\n!keep.log\nout/\n/top\n", "sub/.gitignore": "!out/\n*.tmp\n" });
    await write({ ".git/info/exclude": "private\n" });
    for (const name of ["a.log", "A.LOG", "keep.log", "out/x", "top", "a.tmp", "private", "..."]) {
      await write({ [name]: "", [`sub/${name}`]: "" });
    }
    const [untracked] = await judge("ls-files --others --exclude-standard");
    expect((await git.status()).map(({ path }) => path)).toEqual(untracked.trim().split("\n"));
    await git.add({ paths: ["a.log"] });
    expect(await git.lsFiles()).toEqual([]);
    await git.add({ paths: ["a.log"], force: true });
    expect(await git.lsFiles()).toEqual(["a.log"]);
  });

  test.each([
    "[[:digit:]]x\n[z-a]\n[\n\\\n(",
    "[!a]\n[]b]x\n\\#c\n\\!d",
    "a/**\n!a/b/\n!a/b/c",
    "**/b/c\n/?x  \ne\\ ",
    "*\n!*/\n!*x",
    "a/**/c\r\nb/\r\n",
  ])("read the ignore patterns %j as stock git does", async (patterns) => {
    const { git, write, judge } = await gitRepository();
    const names = ["1x", "]x", "(", "z", "#c", "!d", "e ", "a/c", "a/b/c", "a/b/x", "b/c", "d/b"];
    await write({ ...Object.fromEntries(names.map((name) => [name, ""])), ".gitignore": patterns });
    const [untracked] = await judge("ls-files -z --others --exclude-standard");
    expect((await git.status()).map(({ path }) => path)).toEqual(untracked.split("\0").slice(0, -1));
  });

  test("follow a file that becomes a directory", async () => {
    const { git, write, remove } = await gitRepository({ a: "1" });
    await remove("a");
    await write({ "a/b": "1" });
    await git.add({ paths: ["a/b"] });
    expect(await git.lsFiles()).toEqual(["a/b"]);
  });

  test("refuse bad paths and stage nothing", async () => {
    const repository = await gitRepository();
    const { git, write } = repository;
    await write({ a: "1", ".GIT/x": "2" });
    await expectRefusal(repository, () => git.add({ paths: ["a", "nope"] }), "EPATHSPEC", "nope");
    await expectRefusal(repository, () => git.add({ paths: ["../x"] }), "EPATHOUTSIDE");
    await expectRefusal(repository, () => git.add({ all: true }), "EADDFAIL", ".GIT/x");
    await expectRefusal(repository, () => git.rm({ paths: ["a"] }), "EPATHSPEC");
  });

  test("lose nothing when calls overlap", async () => {
    const { git, write, judge } = await gitRepository();
    const names = [..."abcdefgh"];
    await write(Object.fromEntries(names.map((name) => [name, name])));
    await Promise.all(names.flatMap((name) => [git.add({ paths: [name] }), git.commit({ message: name })]));
    expect(await judge("rev-list --count HEAD", "status --porcelain")).toEqual(["8\n", ""]);
  });
});

describe("commit", () => {
  test("takes the first complete identity", async () => {
    const { git } = await gitRepository();
    const names = async (options) => {
      const { author, committer } = await git.show({
        ref: (await git.commit({ message: "m", ...options })).oid,
      });
      return [author.name, committer.name];
    };
    expect(await names({ env: { GIT_AUTHOR_NAME: "Half" } })).toEqual(["Ada", "Ada"]);
    await git.configSet({ path: "user.name", value: "Config" });
    await git.configSet({ path: "user.email", value: "c@x" });
    expect(await names({})).toEqual(["Config", "Config"]);
    const env = { GIT_AUTHOR_NAME: "Env", GIT_AUTHOR_EMAIL: "e@x" };
    expect(await names({ env })).toEqual(["Env", "Env"]);
    const both = { ...env, GIT_COMMITTER_NAME: "Other", GIT_COMMITTER_EMAIL: "o@x" };
    expect(await names({ env: both, author: ADA })).toEqual(["Ada", "Other"]);
  });

  test("amends", async () => {
    const { git, commit, judge } = await gitRepository({ a: "1" });
    await commit({ a: "2" });
    await git.commit({ message: "better", amend: true });
    expect(await judge("log --format=%s")).toEqual(["better\nfirst\n"]);
  });

  test("needs a message and a sound identity", async () => {
    const repository = await gitRepository(undefined, { defaultGitIdentity: undefined });
    const commit = (options) => () => repository.git.commit({ message: "m", ...options });
    await expectRefusal(repository, commit({ message: " \n" }), "EMSG");
    await expectRefusal(repository, commit(), "EIDENTITY");
    await expectRefusal(repository, commit({ author: { ...ADA, name: "a\nb" } }), "ECOMMITFAIL");
  });
});

describe("diff", () => {
  test("is the patch that stock git prints", async () => {
    const lines = Array.from({ length: 400 }, (_, line) => `${line}\n`).join("");
    const start = { a: lines, gone: "x\n", bin: "\0a", mode: "m\n", tail: "1\n2", many: lines };
    const { ws, git, write, remove, commit, judge } = await gitRepository(start);
    await write({ a: lines.replace("\n5\n", "\nfive\n"), bin: "\0b", tail: "1\n3", "é/new": "n", empty: "" });
    await write({ many: lines.replaceAll("0\n", "x\ny\nz\nu\nv\nw\nq\n") });
    await remove("gone");
    await ws.fs.chmod("/repo/mode", 0o755);
    const uncommitted = await git.diff();
    await commit({});
    expect([uncommitted]).toEqual(await judge("diff HEAD~ HEAD"));
    expect(await git.diff({ ref: "HEAD~", to: "HEAD" })).toBe(uncommitted);
    expect(await git.diffSummary({ ref: "HEAD~", paths: ["a", "gone", "é"] })).toEqual([
      { path: "a", status: "M", insertions: 1, deletions: 1 },
      { path: "gone", status: "D", insertions: 0, deletions: 1 },
      { path: "é/new", status: "A", insertions: 1, deletions: 0 },
    ]);
    expect(await git.diff()).toBe("");
    await expect(git.diff({ ref: "nope" })).rejects.toThrow("unknown revision 'nope'");
  });
});

test("reset unstages, and with hard restores", async () => {
  const { git, write, commit, status, read } = await gitRepository({ a: "1" });
  await commit({ a: "2", b: "2" });
  await write({ a: "3", b: "3", c: "3" });
  await git.add({ all: true });
  await git.reset({ paths: ["a"] });
  expect(await status()).toEqual([" M a", "M  b", "A  c"]);
  await git.reset();
  await git.reset({ ref: "HEAD~", hard: true });
  expect([await status(), await read("a"), (await git.log()).length]).toEqual([[" ? c"], "1", 1]);
});

test("clean spares ignored files and other repositories", async () => {
  const { ws, git, write, read } = await gitRepository({ ".gitignore": "*.log", "src/a": "" });
  await write({ x: "", "src/y": "", "new/deep/z": "", "mixed/a": "", "mixed/b.log": "kept" });
  await ws.git.init({ dir: "/repo/inner" });
  expect(await git.clean({ dryRun: true })).toEqual(["src/y", "x"]);
  // Only the command line can keep it to one directory.
  expect(await git.clean({ dryRun: true, under: "src" })).toEqual(["src/y", "x"]);
  expect(await git.clean({ directories: true })).toEqual(["mixed/a", "new", "src/y", "x"]);
  expect((await ws.fs.readdir("/repo")).map(({ name }) => name).join()).toBe(
    ".git,.gitignore,inner,mixed,src",
  );
  expect(await read("mixed/b.log")).toBe("kept");
});

test("stashes are stock git's, and a conflict keeps them", async () => {
  const repository = await gitRepository({ a: "1\n", b: "1\n" });
  const { git, write, commit, status, judge, read } = repository;
  await expectRefusal(repository, () => git.stashPush(), "ESTASHFAIL", "no local changes");
  await write({ a: "2\n", added: "" });
  await git.add({ paths: ["added"] });
  await git.stashPush({ message: "older" });
  await write({ b: "2\n", untracked: "" });
  await git.stashPush();
  expect(await status()).toEqual([" ? untracked"]);
  expect(await judge("stash list")).toEqual([`${(await git.stashList()).join("\n")}\n`]);
  await commit({ b: "3\n" });
  await expectRefusal(repository, () => git.stashPop(), "ESTASHFAIL", "conflict in b");
  await git.stashPop({ index: 1 });
  expect([await status(), await read("a")]).toEqual([[" M a", "A  added"], "2\n"]);
  expect(await git.stashList()).toEqual([expect.stringContaining("stash@{0}: WIP on main")]);
});
