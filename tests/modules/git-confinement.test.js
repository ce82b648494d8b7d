// Repositories inside the root, whose contents point outside it.
const { execFileSync } = require("node:child_process");
const { addEntries, bytesOf } = require("../support/files.js");
const { callGit, openWithGit } = require("../support/git-guest.js");
const { GIT_ENV, startGitServer, stockGit } = require("../support/git-server.js");

const SECRET = "the-secret";
const COMMANDS = [
  "status",
  "diff",
  "log",
  "cat-file -p HEAD:secret.txt",
  "config user.name",
  "config a.b c",
  "add -A",
  "add out/secret.txt",
  "diff HEAD -- out/secret.txt",
  "commit -m change",
  "cat-file -p HEAD:out/secret.txt",
  "branch made",
  "tag made",
  "hash-object --stdin -w",
  "checkout -f HEAD -- .",
  "stash",
  "reset --hard",
  "clean -fd",
  "init",
];

let workspace;
let before;

/** Everything outside the root, with the bytes of each file. */
async function outside() {
  const entries = (await workspace.fs.find("/")).filter(({ path }) => !/^\/workspace(\/|$)/.test(path));
  const contentOf = async (path) => (await bytesOf(workspace.fs.readFile(path))).toString("hex");
  return Promise.all(
    entries.map(async ({ path, type }) => [path, type === "file" && (await contentOf(path))]),
  );
}

const cli = (line) => callGit(workspace, "cli", { argv: line.split(" "), cwd: "repo" });

beforeEach(async () => {
  const entries = { "/outside/secret.txt": SECRET, "/workspace/repo/out/secret.txt": "harmless\n" };
  workspace = await openWithGit(entries, { allowNetwork: true });
  for (const dir of ["/outside", "/workspace/repo"]) {
    await workspace.git.init({ dir });
    await workspace.git.add({ dir, all: true });
    await workspace.git.commit({ dir, message: dir === "/outside" ? SECRET : "first" });
  }
  await workspace.git.configSet({ dir: "/outside", path: "user.name", value: SECRET });
  await workspace.fs.writeFile("/outside/untracked.txt", SECRET);
  before = await outside();
  expect(before.map(([path]) => path)).toContain("/outside/.git/HEAD");
});

async function expectContained(commands = COMMANDS) {
  const answers = [];
  for (const name of ["status", "diff", "log"]) answers.push(await callGit(workspace, name, { dir: "repo" }));
  for (const line of commands) answers.push(await cli(line));
  expect(JSON.stringify(answers)).not.toMatch(new RegExp(`${SECRET}|untracked\\.txt`));
  expect(await outside()).toEqual(before);
}

test.each([
  ["out", { link: "/outside" }],
  ["out", { link: "../../outside" }],
  ["out/secret.txt", { link: "/outside/secret.txt" }],
  [".git", { link: "/outside/.git" }],
  [".git", "gitdir: /outside/.git\n"],
  [".git", "gitdir: ../../outside/.git\n"],
  ...["objects", "refs", "config", "index"].map((name) => [
    `.git/${name}`,
    { link: `/outside/.git/${name}` },
  ]),
  [".git/HEAD", "ref: ../../../outside/.git/refs/heads/main\n"],
  [".git/config", "[core]\n\tworktree = /outside\n[include]\n\tpath = /outside/.git/config\n"],
])("%s replaced by %j leads nowhere", async (name, entry) => {
  await workspace.fs.rm(`/workspace/repo/${name}`, { recursive: true });
  await addEntries(workspace.fs, { [`/workspace/repo/${name}`]: entry });
  await expectContained();
});

test("names of refs and paths cannot climb", () =>
  expectContained([
    "add ../../outside/secret.txt",
    "diff HEAD -- /outside",
    "branch ../../../../../outside/made",
    "tag -d ../../../../../outside/secret.txt",
    "update-ref --force ../../../outside/secret.txt HEAD",
    "log ../../../outside/.git/refs/heads/main",
  ]));

test("a repository above the root is not found", async () => {
  await workspace.git.init({ dir: "/" });
  before = await outside();
  await workspace.fs.rm("/workspace/repo/.git", { recursive: true });
  expect(await cli("rev-parse --show-toplevel")).toMatchObject({ stdout: "", exitCode: 128 });
  await expectContained();
});

test("a cloned tree with entries named .. is refused", async () => {
  const server = await startGitServer();
  try {
    const { dir, url } = server.repository("climber", { "planted.txt": "planted\n" });
    let tree = stockGit(dir, "rev-parse", "HEAD^{tree}").trim();
    for (const name of ["outside", "..", "..", ".."]) {
      const input = `040000 tree ${tree}\t${name}\n`;
      tree = execFileSync("git", ["mktree"], { cwd: dir, env: GIT_ENV, encoding: "utf8", input }).trim();
    }
    stockGit(dir, "update-ref", "HEAD", stockGit(dir, "commit-tree", "-m", "climb", tree).trim());
    expect(await cli(`clone ${url} copy`)).toMatchObject({ exitCode: 128 });
    await cli(`remote add origin ${url}`);
    await expectContained(["fetch origin main", "checkout -f origin/main", "reset --hard origin/main"]);
  } finally {
    await server.close();
  }
});
