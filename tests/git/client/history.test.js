const errors = require("workcell/git");
const { expectRefusal, gitRepository, gitWorkspace } = require("../../support/git-repository.js");

const TEXT = "1\n2\n3\n4\n5\n";

/** `main` and `side`, each with one commit of its own, on `main`. */
async function diverged(ours, theirs, options) {
  const repository = await gitRepository({ text: TEXT }, options);
  await repository.git.branch({ name: "side", checkout: true });
  await repository.commit(theirs, "theirs");
  await repository.git.checkout({ ref: "main" });
  await repository.commit(ours, "ours");
  return repository;
}

test("a merge joins a rewrite of many lines with an edit elsewhere", async () => {
  const block = (word) => Array.from({ length: 30_000 }, (_, at) => `${word}${at}\n`).join("");
  const { git, commit, read } = await gitRepository({ text: `${block("a")}-\nend\n` });
  await git.branch({ name: "side" });
  await commit({ text: `${block("b")}-\nend\n` });
  await git.checkout({ ref: "side" });
  await commit({ text: `${block("a")}-\nEND\n` });
  await git.merge({ theirs: "main" });
  expect((await read("text")) === `${block("b")}-\nEND\n`).toBe(true);
});

test("init makes a repository once, and repoRoot finds it", async () => {
  const { ws, git, judge } = gitWorkspace();
  await expect(git.status()).rejects.toBeInstanceOf(errors.NotARepositoryError);
  await expect(git.repoRoot()).rejects.toMatchObject({ code: "ENOTAREPO" });
  await git.init({ defaultBranch: "trunk" });
  await expect(git.init()).rejects.toBeInstanceOf(errors.AlreadyInitializedError);
  expect(await judge("branch --show-current")).toEqual(["trunk\n"]);
  expect(await git.currentBranch({ fullname: true })).toBe("refs/heads/trunk");
  expect(await git.repoRoot({ dir: "/repo/a/b" })).toBe("/repo");
  await ws.git.init({ dir: "/bare", bare: true });
  expect(await ws.git.configGet({ dir: "/bare", path: "core.bare" })).toBe("true");
  await ws.git.init();
  expect(await ws.git.repoRoot({ dir: "/bare" })).toBe("/");
});

test("revisions, history and objects read as in stock git", async () => {
  const { git, judge } = await diverged({ "d/a": "a" }, { b: "b" });
  const { oid } = await git.merge({ theirs: "side" });
  const revisions = ["HEAD", "HEAD^2", "main~2", "HEAD^^", "HEAD^0", `${oid.slice(0, 7)}^2~1`];
  const [oids, tree] = await judge(`rev-parse ${revisions.join(" ")}`, "ls-tree HEAD");
  expect(await Promise.all(revisions.map((ref) => git.revParse({ ref })))).toEqual(oids.trim().split("\n"));
  const entries = await git.lsTree({ ref: "HEAD" });
  expect(entries.map((entry) => `${entry.mode} ${entry.type} ${entry.oid}\t${entry.path}\n`).join("")).toBe(
    tree,
  );
  expect([(await git.log()).length, (await git.log({ depth: 2 })).length]).toEqual([4, 2]);
  expect(await git.lsFiles({ ref: "side" })).toEqual(["b", "text"]);
  const blob = await git.hashObject({ content: "a" });
  expect(await git.lsTree({ ref: "HEAD", path: "d" })).toMatchObject([{ path: "a", oid: blob }]);
  expect(await git.catFile({ oid, filepath: "d/a" })).toEqual({
    oid: blob,
    type: "blob",
    bytes: Uint8Array.of(97),
  });
  const stored = await git.hashObject({ content: Buffer.from("loose"), write: true });
  expect(await judge(`cat-file -p ${stored}`)).toEqual(["loose"]);
});

test("branches, tags and refs", async () => {
  const { git, commit, judge } = await gitRepository({ a: "1" });
  const second = await commit({ a: "2" });
  await git.branch({ name: "topic/x", startPoint: "HEAD~" });
  await git.branchDelete({ name: "topic/x" });
  await git.branch({ name: "topic", startPoint: "HEAD~" });
  await git.branch({ name: "topic", force: true });
  for (const name of ["v2", "v1", "v3"]) await git.tag({ name });
  await git.tagDelete({ name: "v3" });
  await git.updateRef({ ref: "refs/heads/made", value: second });
  await git.updateRef({ ref: "HEAD", value: "refs/heads/made", symbolic: true, force: true });
  expect([await git.branchList(), await git.tagList()]).toEqual([
    ["made", "main", "topic"],
    ["v1", "v2"],
  ]);
  expect(await judge("rev-parse topic", "branch --show-current")).toEqual([`${second}\n`, "made\n"]);
  await git.checkout({ ref: "v1" });
  expect(await git.currentBranch()).toBeUndefined();
});

test("settings and remotes", async () => {
  const { git, judge } = await gitRepository();
  const value = ' a "b" #c\\\n[core]\nbare = true';
  await git.configSet({ path: "x.y", value });
  expect([await git.configGet({ path: "x.y" }), ...(await judge("config x.y"))]).toEqual([
    value,
    `${value}\n`,
  ]);
  await git.configSet({ path: "x.y", value: 2, append: true });
  expect(await git.configGet({ path: "x.y", all: true })).toEqual([value, "2"]);
  await git.configSet({ path: "x.y", value: undefined });
  expect(await git.configGet({ path: "x.y" })).toBeUndefined();
  for (const name of ["b", "a", "c"]) await git.remoteAdd({ name, url: "http://old.test/r" });
  await git.remoteAdd({ name: "b", url: "http://new.test/r", force: true });
  await git.remoteRemove({ name: "c" });
  expect(await git.remoteList()).toEqual([
    { name: "a", url: "http://old.test/r" },
    { name: "b", url: "http://new.test/r" },
  ]);
});

describe("checkout", () => {
  test("swaps files, links and directories, and carries local changes", async () => {
    const { git, write, remove, commit, status, judge } = await gitRepository({
      a: "1",
      "b/c": "1",
      kept: "1",
    });
    await git.branch({ name: "side", checkout: true });
    await Promise.all([remove("a"), remove("b")]);
    await commit({ "a/x/y": "2", b: { link: "a" } });
    await write({ kept: "edited" });
    for (const ref of ["main", "side"]) {
      await git.checkout({ ref });
      expect([await status(), await judge("status --porcelain")]).toEqual([[" M kept"], [" M kept\n"]]);
    }
  });

  test("overwrites local work only with force or paths", async () => {
    const repository = await diverged({ text: "ours" }, { "new/file": "theirs" });
    const { git, write, read, status } = repository;
    await write({ text: "edited" });
    await expectRefusal(repository, () => git.checkout({ ref: "side" }), "ECHECKOUTFAIL", "text");
    await git.checkout({ ref: "HEAD", paths: ["text"] });
    await write({ new: "untracked" });
    await expectRefusal(repository, () => git.checkout({ ref: "side" }), "ECHECKOUTFAIL", "untracked");
    await git.checkout({ ref: "side", force: true });
    await git.checkout({ ref: "main", paths: ["text"] });
    expect([await read("new/file"), await status(), await git.currentBranch()]).toEqual([
      "theirs",
      ["M  text"],
      "side",
    ]);
  });
});

describe("merge", () => {
  test("joins edits of one file, and updates the working tree", async () => {
    const { git, read, judge } = await diverged(
      { text: TEXT.replace("1", "é") },
      { text: TEXT.replace("5", "v") },
    );
    const { oid } = await git.merge({ theirs: "side", message: "joined" });
    expect(await read("text")).toBe("é\n2\n3\n4\nv\n");
    expect(await judge("status --porcelain", "log --merges --format=%s")).toEqual(["", "joined\n"]);
    expect(await git.merge({ theirs: "side" })).toEqual({ oid, alreadyMerged: true });
    expect(await git.merge({ ours: "side", theirs: "main" })).toEqual({ oid, fastForward: true });
  });

  test("makes a commit where a fast-forward is not wanted", async () => {
    const { git, commit } = await gitRepository({ a: "1" });
    await git.branch({ name: "old" });
    await commit({ a: "2" });
    const { oid } = await git.merge({ ours: "old", theirs: "main", fastForward: false });
    expect((await git.show({ ref: oid })).parent).toHaveLength(2);
  });

  test.each([
    ["the same line", { text: "a\n" }, { text: "b\n" }, {}, "conflict in text"],
    ["a file and a directory", { x: "" }, { "x/y": "" }, {}, "conflict in x"],
    ["fastForwardOnly", { x: "" }, { y: "" }, { fastForwardOnly: true }, "fast-forward"],
  ])("fails on %s and changes nothing", async (_, ours, theirs, options, words) => {
    const repository = await diverged(ours, theirs);
    await expectRefusal(
      repository,
      () => repository.git.merge({ theirs: "side", ...options }),
      "EMERGEFAIL",
      words,
    );
  });

  test("is undone when a write fails half way", async () => {
    const repository = await diverged({ x: "" }, { text: "new", "y/z": "" });
    // The branch's log is written after the files.
    await repository.ws.fs.rm("/repo/.git/logs/refs/heads/main");
    await repository.ws.fs.mkdir("/repo/.git/logs/refs/heads/main");
    await expectRefusal(
      repository,
      () => repository.git.merge({ theirs: "side" }),
      "EMERGEFAIL",
      "logs/refs/heads/main",
    );
  });
});

test.each([
  ["add", { paths: "a" }, "EADDFAIL", "array of strings"],
  ["branch", { name: "../../x" }, "EBRANCHFAIL", "not a valid"],
  ["branch", { name: "main/x" }, "EBRANCHFAIL", "main/x"],
  ["branchDelete", { name: "main" }, "EBRANCHFAIL", "'main'"],
  ["catFile", { oid: "0".repeat(40) }, "ECATFILEFAIL", "unknown"],
  ["checkout", { ref: "nope" }, "ECHECKOUTFAIL", "nope"],
  ["checkout", { ref: "HEAD", paths: ["nope"] }, "EPATHSPEC", "nope"],
  ["clean", { dryRun: "yes" }, "ECLEANFAIL", "boolean"],
  ["clone", { url: "http://unused.test/r" }, "EALREADYINIT", "/repo"],
  ["configSet", { path: "nodot", value: "" }, "ECONFIGFAIL", "nodot"],
  ["currentBranch", { dir: 1 }, "ECURRENTBRANCHFAIL", "dir"],
  ["fetch", { url: "file:///repo" }, "EFETCHFAIL", "http"],
  ["hashObject", {}, "EHASHFAIL", "content"],
  ["init", { dir: "/new", defaultBranch: "a b" }, "EINITFAIL", "a b"],
  ["log", { ref: "../config" }, "ELOGFAIL", "unknown"],
  ["lsFiles", { ref: "nope" }, "ELSFILESFAIL", "nope"],
  ["lsTree", { ref: "HEAD", path: "nope" }, "ELSTREEFAIL", "nope"],
  ["pull", {}, "EPULLFAIL", "origin"],
  ["push", {}, "EPUSHFAIL", "origin"],
  ["remoteRemove", { name: "nope" }, "EREMOTEFAIL", "nope"],
  ["reset", { ref: "nope", hard: true }, "ERESETFAIL", "nope"],
  ["revParse", { ref: "HEAD~5" }, "EREVPARSEFAIL", "HEAD~5"],
  ["rm", {}, "ERMFAIL", "paths"],
  ["show", { ref: "nope" }, "ESHOWFAIL", "nope"],
  ["stashPop", {}, "ESTASHFAIL", "stash@{0}"],
  ["status", { dir: "/repo/.git" }, "ESTATUSFAIL", "bare"],
  ["tagDelete", { name: "nope" }, "ETAGFAIL", "nope"],
  ["updateRef", { ref: "config", value: "HEAD" }, "EUPDATEREFFAIL", "refs/"],
  ["updateRef", { ref: "refs/heads/main", value: "HEAD" }, "EUPDATEREFFAIL", "exists"],
])("%s(%j) fails with %s", async (method, options, code, words) => {
  const repository = await gitRepository({ a: "1" });
  await expectRefusal(repository, () => repository.git[method](options), code, words);
});
