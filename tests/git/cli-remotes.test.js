const { commandLine } = require("../support/git-cli.js");
const { startGitServer, stockCommit, stockGit } = require("../support/git-server.js");

let server;
let origin;

beforeEach(async () => {
  server = await startGitServer({ password: "s3cret" });
  const { dir, url } = server.repository("project.git", { "a.txt": "one\n" });
  origin = { dir, url: url.replace("//", "//user:s3cret@") };
});
afterEach(() => server.close());

async function cloned() {
  const line = commandLine();
  await line.git("clone", origin.url, ".");
  return line;
}

test("clone names its directory after the URL, and takes a branch, a depth and tags", async () => {
  stockGit(origin.dir, "checkout", "-b", "topic");
  stockCommit(origin.dir, { "b.txt": "two\n" }, "second");
  stockGit(origin.dir, "tag", "v1");
  stockGit(origin.dir, "checkout", "main");
  const { git } = commandLine();
  expect(await git("clone", "--depth=1", "-b", "topic", "--tags", origin.url)).toBe(
    "Cloning into '/repo/project'...\n",
  );
  expect(await git("-C", "project", "log", "--format=%s")).toBe("second\n");
  expect(await git("-C", "project", "tag")).toBe("v1\n");
});

test("fetch leaves the branch, and pull merges the one that is named into it", async () => {
  const { git, read } = await cloned();
  const second = stockCommit(origin.dir, { "a.txt": "two\n" });
  await git("fetch");
  expect([await git("rev-parse", "origin/main"), await read("a.txt")]).toEqual([`${second}\n`, "one\n"]);
  stockGit(origin.dir, "checkout", "-b", "topic");
  const third = stockCommit(origin.dir, { "a.txt": "three\n" });
  await git("fetch", "origin", "topic");
  expect(await git("rev-parse", "origin/topic")).toBe(`${third}\n`);
  await git("pull", "--ff-only", "origin", "topic");
  expect([await git("branch"), await read("a.txt")]).toEqual(["* main\n", "three\n"]);
});

test("push takes a refspec, and deletes", async () => {
  const { git } = await cloned();
  await git("push", origin.url, "main:one");
  await git("push", "origin", "HEAD:two");
  expect(stockGit(origin.dir, "branch")).toBe("* main\n  one\n  two\n");
  await git("push", "-d", "origin", "one");
  await git("push", "origin", ":two");
  expect(stockGit(origin.dir, "branch")).toBe("* main\n");
});

test("a refused push exits with 1 until it is forced", async () => {
  const { git, attempt, write } = await cloned();
  stockCommit(origin.dir, { "a.txt": "theirs\n" });
  await write({ "a.txt": "ours\n" });
  await git("commit", "-am", "ours");
  expect(await attempt("push")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/^git push: .+\n$/),
  });
  await git("push", "-f");
  expect(stockGit(origin.dir, "rev-parse", "main")).toBe(await git("rev-parse", "HEAD"));
});

test("no error shows a credential", async () => {
  const { attempt } = await cloned();
  const wrong = origin.url.replace("s3cret", "hunter2");
  const withQuery = `${server.url}/project.git?token=hunter2`;
  for (const url of [wrong, withQuery, wrong.replace("http", "ftp")]) {
    const lines = [
      ["clone", url, "/copy"],
      ["fetch", url],
      ["push", url],
      [url],
      ["remote", url],
      [`--url=${url}`],
    ];
    for (const argv of lines) {
      const { stdout, stderr, exitCode } = await attempt(...argv);
      expect(exitCode).not.toBe(0);
      expect(stdout + stderr).not.toContain("hunter2");
    }
  }
});
