const { commandLine, committed } = require("../support/git-cli.js");
const { gitRepository } = require("../support/git-repository.js");

const FILES = { "a.txt": "one\n", "sub/b.txt": "two\n" };

describe("exit codes", () => {
  test.each([
    [129, "git: ", ["-C"]],
    [129, "git: ", ["-C", ".", "-C", ".", "status"]],
    [129, "git: ", ["--git-dir=.git", "status"]],
    [129, "git status: ", ["status", "--nope"]],
    [129, "git status: ", ["status", "--short=yes"]],
    [129, "git status: ", ["status", "--porcelain=v3"]],
    [129, "git add: ", ["add"]],
    [129, "git rm: ", ["rm"]],
    [129, "git clone: ", ["clone"]],
    [129, "git clone: ", ["clone", "--depth", "x", "url"]],
    [129, "git commit: ", ["commit"]],
    [129, "git commit: ", ["commit", "-m"]],
    [129, "git commit: ", ["commit", "-m", "x", "--author", "nobody"]],
    [129, "git diff: ", ["diff", "HEAD", "HEAD", "HEAD"]],
    [129, "git log: ", ["log", "-n", "many"]],
    [129, "git log: ", ["log", "--pretty=fuller"]],
    [129, "git merge: ", ["merge", "--ff-only", "--no-ff", "main"]],
    [129, "git reset: ", ["reset", "--soft"]],
    [129, "git reset: ", ["reset", "--mixed"]],
    [129, "git reset: ", ["reset", "--hard", "--", "a.txt"]],
    [129, "git clean: ", ["clean"]],
    [129, "git checkout: ", ["checkout"]],
    [129, "git branch: ", ["branch", "-d"]],
    [129, "git stash: ", ["stash", "drop"]],
    [129, "git remote: ", ["remote", "add", "origin"]],
    [129, "git push: ", ["push", "origin", "main:"]],
    [129, "git cat-file: ", ["cat-file", "HEAD"]],
    [129, "git hash-object: ", ["hash-object"]],
    [129, "git config: ", ["config", "--add", "a.b"]],
    [128, "git init: ", ["init"]],
    [128, "git add: ", ["add", "no\nsuch"]],
    [128, "git add: ", ["add", ""]],
    ...["status", "diff", "log", "branch", "remote"].map((name) => [128, `git ${name}: `, ["-C", "/", name]]),
    [1, "git add: ", ["add", "../elsewhere"]],
    [1, "git commit: ", ["commit", "-m", " "]],
    [1, "git rev-parse: ", ["rev-parse", "nope"]],
    [1, "git reset: ", ["reset", "nope"]],
    ...["rebase", "ls-remote", "submodule", "constructor"].map((name) => [1, "git: ", [name]]),
  ])("%i and one line that starts with %j for %j", async (exitCode, start, argv) => {
    const { attempt } = await committed(FILES);
    const stderr = expect.stringMatching(new RegExp(`^${start}[^\\n]+\\n$`));
    expect(await attempt(...argv)).toEqual({ stdout: "", stderr, exitCode });
  });

  test.each([[undefined], [{}], [{ argv: "status" }], [{ argv: [1] }], [{ argv: [], cwd: 1 }]])(
    "the input %j is malformed, and does not reject",
    async (input) => {
      expect(await commandLine().workspace.git.cli(input)).toMatchObject({ exitCode: 129, stdout: "" });
    },
  );

  test("a commit needs an identity, which env can give", async () => {
    const { workspace, attempt, git, write } = commandLine({});
    await git("init");
    await write(FILES);
    await git("add", ".");
    expect((await attempt("commit", "-m", "x")).exitCode).toBe(128);
    const env = { GIT_AUTHOR_NAME: "Env", GIT_AUTHOR_EMAIL: "env@example.test" };
    await workspace.git.cli({ argv: ["commit", "-m", "x"], cwd: "/repo", env });
    expect(await git("log", "--format=%an %ce")).toBe("Env env@example.test\n");
  });
});

test("help and version need no repository", async () => {
  const { git } = commandLine();
  expect(await git()).toMatch(/^ {3}commit -m/m);
  expect([await git("help"), await git("--help")]).toEqual([await git(), await git()]);
  expect(await git("help", "show")).toBe("usage: git show [<ref>]\n");
  expect(await git("show", "--help")).toBe("usage: git show [<ref>]\n");
  expect(await git("version")).toMatch(/^git version .*\n$/);
});

test("init takes a directory and a branch, and can be bare", async () => {
  const { git } = commandLine();
  expect(await git("init", "-b", "trunk", "x")).toBe("Initialized empty Git repository in /repo/x/.git/\n");
  expect(await git("-C", "x", "symbolic-ref", "HEAD")).toBe("refs/heads/trunk\n");
  expect(await git("init", "--bare", "/bare")).toBe("Initialized empty Git repository in /bare/\n");
  expect(await git("-C", "/bare", "config", "core.bare")).toBe("true\n");
});

test("status has two formats", async () => {
  const { git, write } = await committed(FILES);
  await write({ "a.txt": "changed\n", "line\nbreak": "" });
  for (const flags of [[], ["--porcelain"], ["--porcelain=v2"]]) {
    expect(await git("status", ...flags)).toBe('1  M a.txt\n? "line\\nbreak"\n');
  }
  expect(await git("status", "--short")).toBe(' M a.txt\n?? "line\\nbreak"\n');
});

test("commit takes joined flags, several paragraphs, and messages that look like options", async () => {
  const { git, write } = await committed(FILES);
  await write({ "a.txt": "changed\n", "new.txt": "" });
  const printed = await git("commit", "-am", "--amend", "-m- a point", "--author=Bo Li <bo@example.test>");
  expect(printed).toBe(`[${(await git("rev-parse", "HEAD")).slice(0, 7)}] --amend\n`);
  expect(await git("log", "-1", "--format=%an|%cn|%s|%b")).toBe("Bo Li|Ada|--amend|- a point\n\n");
  expect(await git("status", "-s")).toBe("?? new.txt\n");
  await git("commit", "--amend", "-m", "better");
  expect(await git("log", "--pretty=%s")).toBe("better\nfirst\n");
});

test("merge says what it did", async () => {
  const { git, write, read } = await committed(FILES);
  const head = async () => (await git("rev-parse", "HEAD")).slice(0, 7);
  await git("branch", "other");
  await git("switch", "-c", "topic");
  await write({ "a.txt": "topic\n" });
  await git("commit", "-am", "topic");
  expect(await git("merge", "main")).toBe("Already up to date.\n");
  await git("switch", "main");
  expect(await git("merge", "--ff-only", "topic")).toBe(`Fast-forward to ${await head()}\n`);
  await git("checkout", "other");
  expect(await git("merge", "--no-ff", "-m", "joined", "topic")).toBe(`Merge commit ${await head()}\n`);
  expect([await git("log", "-n1", "--format=%s"), await read("a.txt")]).toEqual(["joined\n", "topic\n"]);
});

test("a detached HEAD has no name", async () => {
  const { git, attempt } = await committed(FILES);
  await git("checkout", (await git("rev-parse", "HEAD")).trim());
  expect(await git("rev-parse", "--abbrev-ref", "HEAD")).toBe("HEAD\n");
  expect(await git("branch", "--show-current")).toBe("");
  expect(await attempt("symbolic-ref", "-q")).toEqual({ stdout: "", stderr: "", exitCode: 1 });
  expect(await attempt("symbolic-ref")).toMatchObject({ stderr: expect.stringMatching(/HEAD/), exitCode: 1 });
});

test("stash puts changes aside and brings back the one that is named", async () => {
  const { git, write, read } = await committed(FILES);
  await write({ "a.txt": "older\n" });
  await git("stash");
  await write({ "a.txt": "newer\n" });
  await git("stash", "push", "-m", "second try");
  expect(await git("stash", "list")).toMatch(/^stash@\{0\}: .*second try\nstash@\{1\}: .*\n$/);
  await git("stash", "pop", "stash@{1}");
  expect(await read("a.txt")).toBe("older\n");
});

test("objects and refs can be written directly", async () => {
  const { workspace, git, attempt } = await committed(FILES);
  const { stdout } = await workspace.git.cli({
    argv: ["hash-object", "--stdin", "-w"],
    cwd: "/repo",
    stdin: "hi\n",
  });
  expect(stdout).toBe("45b983be36b73c0788dc9cbcb76cbb80fc7bb057\n");
  expect(await git("cat-file", "-p", stdout.trim())).toBe("hi\n");
  await git("update-ref", "refs/heads/copy", (await git("rev-parse", "HEAD")).trim());
  expect((await attempt("update-ref", "refs/heads/copy", "HEAD")).exitCode).toBe(1);
  await git("update-ref", "--force", "refs/heads/copy", "HEAD");
  expect(await git("ls-files", "--ref", "copy")).toBe("a.txt\nsub/b.txt\n");
  expect(await git("-C", "sub", "rev-parse", "--show-toplevel")).toBe("/repo\n");
});

test("clean -d empties an untracked working directory, and keeps it", async () => {
  const { git, write } = await committed(FILES);
  await write({ "build/old/x.txt": "", "build/y.txt": "", "builder.txt": "" });
  expect(await git("-C", "build", "clean", "-fd")).toBe("Removing old\nRemoving y.txt\n");
  expect(await git("clean", "-nd")).toBe("Would remove build\nWould remove builder.txt\n");
});

test("an unset key exits with 1", async () => {
  const { git, attempt } = await committed(FILES);
  await git("config", "a.b", "c");
  await git("config", "--unset", "a.b");
  for (const flags of [[], ["--get"], ["--get-all"]]) {
    expect(await attempt("config", ...flags, "a.b")).toEqual({ stdout: "", stderr: "", exitCode: 1 });
  }
});

test("a directory that is missing is in no repository, and an empty message is a usage mistake", async () => {
  const { ws, write, read } = await gitRepository({ a: "1" });
  await write({ a: "2" });
  const exitOf = async (...argv) => (await ws.git.cli({ argv, cwd: "/repo" })).exitCode;
  expect(await exitOf("-C", "mistyped", "reset", "--hard")).toBe(128);
  expect(await read("a")).toBe("2");
  expect(await exitOf("commit", "-m", "")).toBe(129);
});
