// Each command runs here and in stock git, on clones of one repository.
const fs = require("node:fs");
const { dirname, join } = require("node:path");
const { commandLine } = require("../support/git-cli.js");
const { startGitServer, stockCommit, stockGit } = require("../support/git-server.js");

let server;
let origin;
let clones = 0;

beforeAll(async () => {
  server = await startGitServer();
  origin = server.repository("origin", { "a.txt": "1\n2\n3\n", "sub/b.txt": "b\n", "sub/deep/ü.txt": "ü\n" });
  fs.rmSync(join(origin.dir, "sub/b.txt"));
  stockCommit(
    origin.dir,
    { "a.txt": "1\ntwo\n3\n4\n", "sub/c.txt": "c\n" },
    "A long\nsubject\n\nA body.\n\nMore.",
  );
  stockGit(origin.dir, "commit", "--amend", "--no-edit", "--date=2020-02-29T23:30:00-0330");
  stockGit(origin.dir, "commit", "--allow-empty", "-m", "third", "--date=2021-01-01T01:00:00+0545");
});
afterAll(() => server.close());

/** A step is a command line, whose output must agree, or files to write on both sides. */
async function expectAgreement(...steps) {
  const ours = commandLine();
  const dir = join(server.root, `clone-${clones++}`);
  await ours.git("clone", origin.url, "/repo");
  stockGit(
    server.root,
    "clone",
    "-c",
    "log.date=iso",
    "-c",
    "status.showUntrackedFiles=all",
    origin.dir,
    dir,
  );
  for (const step of steps) {
    if (typeof step === "string") {
      // Stock git comments on some changes that are silent here.
      const argv = step.replace(/^quietly /, "").split(" ");
      const printed = stockGit(dir, ...argv);
      expect([step, await ours.git(...argv)]).toEqual([step, step.startsWith("quietly") ? "" : printed]);
      continue;
    }
    await ours.write(step);
    for (const [path, text] of Object.entries(step)) {
      fs.mkdirSync(dirname(join(dir, path)), { recursive: true });
      fs.writeFileSync(join(dir, path), text);
    }
  }
}

test("history", () =>
  expectAgreement(
    "log",
    "log -2 --oneline",
    "log -n 0",
    "log -n1 --pretty=oneline --format=%H HEAD~1",
    "log --format=%H|%h|%s|%b|%an|%ae|%ad|%cn|%ce|%cd|%%s|%n|%z",
    "show",
    "rev-parse HEAD~2",
    "rev-parse --abbrev-ref HEAD",
    "rev-parse --abbrev-ref refs/heads/main",
    "symbolic-ref --short HEAD",
  ));

test("summaries of a diff", () =>
  expectAgreement(
    "diff --stat HEAD~2 HEAD",
    "diff --stat HEAD~2 HEAD -- sub/c.txt",
    "diff --stat HEAD~1 HEAD",
    "diff --name-status HEAD~2..HEAD",
    "-C sub diff --name-only HEAD~2 -- .",
    "diff --name-only HEAD~2 a.txt",
  ));

test("objects", () =>
  expectAgreement(
    "ls-files",
    "-C sub ls-files",
    "ls-tree HEAD",
    "-C sub ls-tree HEAD",
    ...["-p", "-t", "-s"].flatMap((mode) =>
      ["HEAD", "HEAD:a.txt", "HEAD:sub"].map((name) => `cat-file ${mode} ${name}`),
    ),
    "-C sub cat-file -p HEAD:./c.txt",
  ));

test("staging from a subdirectory", () =>
  expectAgreement(
    { "a.txt": "edited\n", "sub/c.txt": "edited\n", "sub/new.txt": "new\n", "top.txt": "top\n" },
    "-C sub status -s",
    "-C sub status --porcelain=v1",
    "-C sub add -A .",
    "status -s",
    "-C sub add ../a.txt",
    "quietly -C sub reset c.txt",
    "status -s",
    "-C sub checkout HEAD -- c.txt",
    "status -s",
    "-C sub add -A",
    "status -s",
    "quietly reset --hard HEAD~2",
    "ls-files",
    "quietly -C sub rm --cached deep/ü.txt",
    "status -s",
  ));

test("clean stays at or below the working directory", () =>
  expectAgreement(
    { "top.txt": "", "sub/junk.txt": "", "sub/build/out.txt": "" },
    "clean -n",
    "-C sub clean -f",
    "status -s",
  ));

test("branches, tags and settings", () =>
  expectAgreement(
    "branch zeta HEAD~1",
    "checkout -b alpha HEAD~2",
    "branch -f zeta main",
    "branch",
    "branch --show-current",
    "rev-parse zeta",
    "quietly branch -D zeta main",
    "branch",
    "tag v2",
    "tag v1 origin/main",
    "tag",
    "rev-parse v1",
    "quietly tag -d v1 v2",
    "tag",
    "config a.b one",
    "config --add a.b two",
    "config --get-all a.b",
    "config a.b",
    "remote add zed https://example.test/z.git",
    "remote add mid https://example.test/m.git",
    "remote",
    "remote rm origin",
    "remote -v",
  ));
