const fs = require("node:fs");
const { join } = require("node:path");
const { git, putOnHost, readHost } = require("../support/attached.js");
const { directoryWith, refused, succeeded, workcell } = require("../support/command-line.js");
const { onLinux } = require("../support/linux.js");
const { outputOf, startBare } = require("../support/mcp.js");

const FILES = {
  "repo/a.txt": "one\n",
  "repo/.gitignore": ".env\n",
  "repo/.env": "key",
  "shout.js": `const fs = require("node:fs");
    fs.writeFileSync("a.txt", fs.readFileSync("a.txt", "utf8").toUpperCase());
    console.log(fs.readdirSync(".").join());`,
  "idle.js": "",
};

function setUp() {
  const cwd = directoryWith(FILES);
  const repo = join(cwd, "repo");
  return { cwd, repo, cli: (...args) => workcell(cwd, ...args, "--storage", "a.db") };
}

test("a run's work waits through other runs until it is applied", async () => {
  const { repo, cli } = setUp();
  expect(await cli("run", "shout.js", "--dir", "repo")).toEqual(succeeded(".gitignore,a.txt\n"));
  putOnHost(repo, { "a.txt": "two\n" });
  expect(await cli("run", "idle.js", "--dir", "repo")).toEqual(refused(0, /a.txt has changed both/));
  expect(await cli("apply")).toEqual(refused(1, /Nothing was applied: a.txt has changed on the host/));

  putOnHost(repo, { "a.txt": "one\n" });
  git(repo, ["apply", "--check"], (await cli("diff")).stdout);
  expect(await cli("apply", "a.txt")).toEqual(succeeded(`modified a.txt\nApplied 1 change to ${repo}\n`));
  expect(readHost(repo)["a.txt"]).toBe("ONE\n");
  expect(await cli("diff")).toEqual(succeeded());
});

test("without a storage, a run says that its changes are lost", async () => {
  const { cwd, repo } = setUp();
  const ending = await workcell(cwd, "run", "shout.js", "--dir", "repo");
  expect(ending).toMatchObject({ code: 0, stderr: expect.stringContaining("add --storage") });
  expect(readHost(repo)["a.txt"]).toBe("one\n");
});

test("checkpoints are made, compared, restored and deleted", async () => {
  const { cli } = setUp();
  expect(await cli("diff")).toEqual(refused(1, /a.db does not exist/));
  await cli("fs", "import", "repo");
  expect(await cli("apply")).toEqual(refused(1, /No directory is attached/));
  const id = (await cli("checkpoint", "clean")).stdout.trim();
  await cli("run", "shout.js");
  expect((await cli("diff", id)).stdout).toContain("+++ b/a.txt\n@@");
  expect(await cli("restore", "clean", "")).toEqual(refused(2, /A path is empty/));
  const undo = (await cli("restore", "clean", "a.txt")).stdout.trim();
  expect(await cli("fs", "cat", "a.txt")).toEqual(succeeded("one\n"));
  expect(await cli("diff", "clean", undo, "--names")).toEqual(succeeded("modified a.txt\n"));
  expect(await cli("checkpoint", "--delete", undo)).toEqual(succeeded());
  expect((await cli("checkpoint", "--list")).stdout).toMatch(new RegExp(`^${id} \\S+ clean\n$`));
  expect(await cli("restore", undo)).toEqual(refused(1, /There is no checkpoint/));
});

test("a person reviews while the server runs, through a private socket", async () => {
  const { cwd, repo, cli } = setUp();
  const server = await startBare(["--dir", "repo", "--storage", "a.db", "--checkpoints"], { cwd });
  const socket = join(cwd, "a.db-sock");
  expect(fs.statSync(socket).mode).toBe(fs.constants.S_IFSOCK | 0o600);

  await server.call("write", { path: "/workspace/b.txt", content: "b" });
  expect(outputOf(await server.call("changes", {})).changes).toMatchObject([{ path: "/workspace/b.txt" }]);
  expect(await cli("checkpoint", "good")).toMatchObject({ code: 0 });
  await server.call("write", { path: "/workspace/.env", content: "stolen" });
  expect(await cli("apply")).toEqual(refused(1, /\.env is ignored on the host/));
  expect(await cli("restore", "good")).toMatchObject({ code: 0 });
  expect(await cli("diff", "--names")).toEqual(succeeded("added    b.txt\n"));
  expect(await cli("apply")).toMatchObject({ code: 0 });
  expect(readHost(repo)).toMatchObject({ "b.txt": "b", ".env": "key" });

  expect(await workcell(repo, "backup", "copy.db", "--storage", "../a.db")).toEqual(succeeded());
  expect(await workcell(repo, "fs", "cat", "b.txt", "--storage", "copy.db")).toEqual(succeeded("b"));

  server.child.stdin.end();
  expect([await server.closed, server.stderr, fs.existsSync(socket)]).toEqual([[0, null], "", false]);
});

onLinux("a path through a descriptor")(
  "a server in a deep directory takes over the socket of one that was killed",
  async () => {
    const cwd = join(directoryWith(), "d".repeat(150));
    fs.mkdirSync(cwd);
    const killed = await startBare(["--storage", "a.db"], { cwd });
    killed.child.kill("SIGKILL");
    await killed.closed;
    expect(fs.readdirSync(cwd)).toContain("a.db-sock");
    const server = await startBare(["--storage", "a.db"], { cwd });
    expect(await workcell(cwd, "checkpoint", "--storage", "a.db")).toMatchObject({ code: 0, stderr: "" });
    server.child.stdin.end();
    await server.closed;
    expect(fs.readdirSync(cwd)).toEqual(["a.db"]);
  },
);

test("a file with the socket's name is kept, and the tools still work", async () => {
  const cwd = directoryWith({ "a.db-sock": "mine" });
  const server = await startBare(["--storage", "a.db"], { cwd });
  expect(await server.call("ls", { path: "/" })).toMatchObject({ isError: false });
  expect(await workcell(cwd, "checkpoint", "--storage", "a.db")).toMatchObject({ code: 1 });
  expect(server.stderr).toContain("is not a socket");
  expect(fs.readFileSync(join(cwd, "a.db-sock"), "utf8")).toBe("mine");
});
