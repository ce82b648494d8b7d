// What is particular to `git.cli`. The stock-* tests compare its commands with stock git's.
const { commandLine, committed } = require("../support/git-cli.js");

const FILES = { "a.txt": "one\n", "sub/b.txt": "two\n" };

test.each([
  [undefined],
  [{}],
  [{ argv: "status" }],
  [{ argv: [1] }],
  [{ argv: [], cwd: 1 }],
  [{ argv: ["-C"] }],
])("the input %j is malformed, and does not reject", async (input) => {
  expect(await commandLine().workspace.git.cli(input)).toMatchObject({ exitCode: 129, stdout: "" });
});

test.each([
  [129, "--git-dir=.git status", "--git-dir"],
  [129, "status --short=yes", "--short"],
  [129, "commit -m", "-m"],
  [1, "submodule", "submodule"],
  [1, "constructor", "constructor"],
  [128, "-C / status", "not a git repository"],
])("exit code %i for git %s", async (exitCode, line, words) => {
  const { attempt } = await committed(FILES);
  expect(await attempt(...line.split(" "))).toEqual({
    stdout: "",
    stderr: expect.stringContaining(words),
    exitCode,
  });
});

test("every command that help lists has its usage, and refuses an unknown option by name", async () => {
  const { git, attempt } = await committed(FILES);
  const rows = Array.from((await git("help")).matchAll(/^ {3}((\S+).*)/gm));
  expect(rows.map(([, , name]) => name)).toEqual(expect.arrayContaining(["add", "commit", "rebase"]));
  for (const [, row, name] of rows) {
    expect(await git("help", name)).toContain(`usage: git ${row}\n`);
    expect(await git(name, "--help")).toBe(await git("help", name));
    expect([name, await attempt(name, "--no-such-option")]).toEqual([
      name,
      { stdout: "", stderr: expect.stringContaining("--no-such-option"), exitCode: 129 },
    ]);
  }
});

test("help and version need no repository", async () => {
  const { git } = commandLine();
  expect([await git("help"), await git("--help")]).toEqual([await git(), await git()]);
  expect(await git("version")).toMatch(/^git version .*\n$/);
});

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

test("a value may be joined to its flag, and may look like an option", async () => {
  const { git, write } = await committed(FILES);
  await write({ "a.txt": "changed\n" });
  await git("commit", "-am", "--amend", "-m- a point", "--author=Bo Li <bo@example.test>");
  expect(await git("log", "-1", "--format=%an|%cn|%s|%b")).toBe("Bo Li|Ada|--amend|- a point\n\n");
});

test("a mistyped directory does not aim a command at the repository around it", async () => {
  const { attempt, write, read } = await committed(FILES);
  await write({ "a.txt": "changed\n" });
  expect((await attempt("-C", "mistyped", "reset", "--hard")).exitCode).toBe(128);
  expect(await read("a.txt")).toBe("changed\n");
});
