const { ContainerBackend } = require("workcell/backends/container");
const { createLocalArtifacts } = require("workcell/artifacts");
const { createLocalAssets } = require("workcell/assets");
const { createGitClient } = require("workcell/git");
const { createArtifactsModule } = require("workcell/modules/artifacts");
const { createAssetsModule } = require("workcell/modules/assets");
const { createContainerModule } = require("workcell/modules/container");
const { createGitModule } = require("workcell/modules/git");
const { createToolBindings } = require("workcell/modules/tools");
const { createPiTools, forPiTools } = require("workcell/tools/pi-ai");
const { newStoragePath } = require("../support/application.js");
const { describeWithContainer } = require("../support/container.js");
const { newDirectory } = require("../support/directories.js");
const { caughtIn } = require("../support/failures.js");
const { codeOf } = require("../support/files.js");
const { ADA } = require("../support/git-cli.js");
const { backendOf, main, open, openWith, returned, run } = require("../support/guest.js");
const { summaryOf, textsOf } = require("../support/snapshots.js");

const MODES = ["always", "on-success", "never"];
const HOST = `import { call } from "ws:host";`;
const withHost = (call) => ({ modules: { "ws:host": { call } } });

test.each([
  ["always", "throw new Error('no')", true],
  ["on-success", "return 1", true],
  ["on-success", "process.exit(0)", true],
  ["on-success", "process.exit(3)", false],
  ["on-success", "throw new Error('no')", false],
  ["never", "return 1", false],
])("with commit %s and the ending %s, changes are kept: %s", async (commit, ending, isKept) => {
  const before = { "/workspace/a": "1", "/workspace/b": "1" };
  const workspace = await openWith(before);
  const body = `await fs.writeFile("a", "2"); await fs.rename("b", "c"); await fs.writeFile("/tmp/t", "");`;
  const { changes } = await run(workspace, main(body + ending), { commit });
  expect(summaryOf(changes)).toEqual(["modified /workspace/a", "deleted /workspace/b", "added /workspace/c"]);
  expect(await textsOf(workspace.fs)).toEqual(isKept ? { "/workspace/a": "2", "/workspace/c": "1" } : before);
  expect(await workspace.forks()).toEqual([]);
});

test("nobody sees the writes of a private run, and a kill drops them", async () => {
  let seen;
  const workspace = open(
    withHost(async () => {
      seen = await textsOf(workspace.fs);
      void workspace.runtime.killExec("r");
    }),
  );
  const body = `await fs.writeFile("a", "1"); await call(); await new Promise((end) => setTimeout(end, 50_000));`;
  expect((await run(workspace, main(body, HOST), { id: "r", commit: "on-success" })).status).toBe(
    "cancelled",
  );
  expect([seen, await workspace.fs.readdir("/")]).toEqual([{}, []]);
});

test("a path that has changed meanwhile fails the run, even with equal content", async () => {
  const meddle = ([path]) => workspace.fs.writeFile(path, "2");
  const workspace = await openWith({ "/workspace/a": "1" }, withHost(meddle));
  const source = main(
    `await fs.writeFile("a", "2"); await fs.writeFile("b", "2"); await call(input); return 1;`,
    HOST,
  );
  const result = await run(workspace, source, { id: "r", commit: "on-success", input: "/workspace/a" });
  expect(result).toMatchObject({ status: "failed", error: { code: "ECONFLICT", paths: ["/workspace/a"] } });
  expect(result).not.toHaveProperty("value");
  expect(await (await workspace.runtime.getExec("r", { encoding: "utf8" })).result()).toEqual(result);
  expect(await workspace.fs.ls("/")).toEqual(["/workspace/a"]);

  await returned(workspace, source, { commit: "on-success", input: "/workspace/other" });
  expect(await workspace.fs.ls("/")).toEqual(["/workspace/a", "/workspace/b", "/workspace/other"]);
});

test.each(MODES)("changes are a run's own when others overlap it, with commit %s", async (commit) => {
  const waiting = [];
  const meet = () => new Promise((go) => waiting.push(go) === 2 && waiting.map((each) => each()));
  const workspace = open(withHost(meet));
  const source = main(
    `await fs.writeFile(input + 1, ""); await call(); await fs.writeFile(input + 2, "");`,
    HOST,
  );
  const results = await Promise.all(["a", "b"].map((input) => run(workspace, source, { input, commit })));
  expect(results.map(({ exitCode, changes }) => [exitCode, ...summaryOf(changes)])).toEqual([
    [0, "added /workspace/a1", "added /workspace/a2"],
    [0, "added /workspace/b1", "added /workspace/b2"],
  ]);
});

test("changes stop at 1,000 with a count of the rest, and are replayed after reopening", async () => {
  const storage = newStoragePath();
  const first = open({}, { storage });
  expect((await run(first, "export default () => 1")).changes).toEqual([]);
  const body = `for (let n = 0; n < 1005; n++) writeFileSync("f" + n, "");`;
  const result = await run(first, main(body, `import { writeFileSync } from "node:fs";`), { id: "r" });
  expect([result.changes.length, result.omittedChanges]).toEqual([1000, 5]);
  await first.close();
  expect(await (await open({}, { storage }).runtime.getExec("r", { encoding: "utf8" })).result()).toEqual(
    result,
  );
});

test.each(MODES)("context.fs is the run's tree until it ends, with commit %s", async (commit) => {
  let kept;
  const workspace = open(
    withHost(async ([path], context) => {
      kept = context;
      const text = await context.fs.readFile(await context.resolvePath(path), "utf8");
      await context.fs.writeFile("/workspace/b", `${text} ${context.commit}`);
    }),
  );
  const body = `await fs.writeFile("a", "seen"); await call("a"); return fs.readFile("b", "utf8");`;
  const { value, changes } = await run(workspace, main(body, HOST), { commit });
  expect([value, ...summaryOf(changes)]).toEqual([
    `seen ${commit}`,
    "added /workspace/a",
    "added /workspace/b",
  ]);
  expect(await codeOf(kept.fs.writeFile("/late", ""))).toBe("ERR_RUN_ENDED");
  expect(await workspace.fs.ls("/")).toHaveLength(commit === "never" ? 0 : 2);
});

test("context.fs cannot write for a run that cannot", async () => {
  const workspace = open({ access: "read", ...withHost((_, { fs }) => codeOf(fs.writeFile("/a", ""))) });
  expect(await returned(workspace, main("return call();", HOST))).toBe("EROFS");
});

describe("our modules", () => {
  const IMPORTS = ["git", "tools", "assets", "artifacts"]
    .map((name) => `import * as ${name} from "ws:${name}";`)
    .join("");
  const EDIT = `await tools.write({ path: "/workspace/a", content: "2" });
    for (const argv of [["add", "a"], ["commit", "-m", "second"]]) await git.cli({ argv });
    return [await fs.readFile("a", "utf8"), (await git.log()).length];`;
  const clients = [];
  afterEach(() => Promise.all(clients.splice(0).map((client) => client.close())));

  async function equipped() {
    const binding = createLocalArtifacts({ dir: newDirectory() });
    const modules = {
      "ws:git": createGitModule({ allowNetwork: true }),
      "ws:tools": createToolBindings(
        forPiTools(() => tools),
        { exclude: [] },
      ),
      "ws:assets": createAssetsModule(),
      "ws:artifacts": createArtifactsModule(),
    };
    const workspace = await openWith(
      { "/workspace/a": "1" },
      { modules },
      {
        git: createGitClient(),
        defaultGitIdentity: ADA,
        assets: (ws) => createLocalAssets({ ws, dir: newDirectory() }),
        artifacts: { binding },
      },
    );
    clients.push(binding, workspace.assets);
    const tools = createPiTools({ workspace, root: "/workspace" });
    for (const argv of [["init"], ["add", "a"], ["commit", "-m", "first"]])
      await workspace.git.cli({ argv, cwd: "/workspace" });
    return workspace;
  }

  const stateOf = async ({ fs, git }) => [
    await fs.readFile("/workspace/a", "utf8"),
    (await git.log({ dir: "/workspace" })).length,
  ];

  test.each(MODES)("act on the run's tree, with commit %s", async (commit) => {
    const workspace = await equipped();
    const { value, changes } = await run(workspace, main(EDIT, IMPORTS), { commit });
    expect(value).toEqual(["2", 2]);
    expect(summaryOf(changes)).toEqual(
      expect.arrayContaining(["modified /workspace/a", "modified /workspace/.git/index"]),
    );
    expect(await stateOf(workspace)).toEqual(commit === "never" ? ["1", 1] : ["2", 2]);
  });

  test("act on a fork, though they were made for its parent", async () => {
    const workspace = await equipped();
    const fork = await workspace.fork();
    await returned(fork, main(EDIT, IMPORTS));
    expect([await stateOf(workspace), await stateOf(fork)]).toEqual([
      ["1", 1],
      ["2", 2],
    ]);
    const url = await fork.assets.share("/workspace/a", { expiresAfter: 60_000 });
    expect(await (await fetch(url)).text()).toBe("2");
  });

  test("publish a file that only the run has yet", async () => {
    const source = main(`await fs.writeFile("new", "fresh"); return assets.publish("new");`, IMPORTS);
    const url = await returned(await equipped(), source, { commit: "on-success" });
    expect(await (await fetch(url)).text()).toBe("fresh");
  });

  test("neither push nor publish in a dry run, and start no run outside it", async () => {
    const workspace = await equipped();
    const dry = { commit: "never" };
    for (const call of [
      `git.cli({ argv: ["push"] })`,
      `assets.publish("a")`,
      `artifacts.create("r")`,
      `artifacts.share("r")`,
    ]) {
      expect([call, (await caughtIn(workspace, call, IMPORTS, dry)).code]).toEqual([call, "ERR_DRY_RUN"]);
    }
    const command = main(`await fs.writeFile("a", "nested");`);
    const body = `return [await tools.publish({ path: "a" }), await tools.exec({ command: input })];`;
    expect(await returned(workspace, main(body, IMPORTS), { ...dry, input: command })).toMatchObject([
      { isError: true, text: expect.stringContaining("dry run") },
      { isError: true, text: expect.stringContaining("a tree of its own") },
    ]);
    expect(await stateOf(workspace)).toEqual(["1", 1]);
  });
});

test("a command backend refuses a commit that it cannot keep to, and any backend an unknown one", async () => {
  const { runtime } = open({}, { backends: [new ContainerBackend()] });
  expect(await codeOf(runtime.exec("true", { commit: "never" }))).toBe("ENOTSUP");
  expect(await codeOf(open().runtime.exec("", { commit: "sometimes" }))).toBe("TypeError");
});

describeWithContainer("a command", () => {
  const CONTAINER = `import { exec } from "ws:container";`;
  const both = () =>
    open(
      {},
      {
        backends: [
          backendOf({ modules: { "ws:container": createContainerModule() } }),
          new ContainerBackend(),
        ],
      },
    );

  test("has changes, which are also those of the run that started it", async () => {
    const workspace = both();
    const direct = await run(workspace, "echo 1 >a", { backend: "container-shell" });
    expect(summaryOf(direct.changes)).toEqual(["added /workspace/a"]);
    const nested = await run(workspace, main(`await exec("mv a b");`, CONTAINER));
    expect(summaryOf(nested.changes)).toEqual(["deleted /workspace/a", "added /workspace/b"]);
    expect((await caughtIn(workspace, `exec("rm b")`, CONTAINER, { commit: "never" })).code).toBe("ENOTSUP");
  });

  test("in a fork leaves the parent alone", async () => {
    const workspace = both();
    const fork = await workspace.fork();
    await returned(fork, main(`await exec("echo 1 >a");`, CONTAINER));
    expect([await textsOf(workspace.fs), await textsOf(fork.fs)]).toEqual([{}, { "/workspace/a": "1\n" }]);
  });
});
