const { randomBytes } = require("node:crypto");
const { readFileSync } = require("node:fs");
const { join } = require("node:path");
const { Workspace } = require("workcell");
const { ContainerBackend } = require("workcell/backends/container");
const { createGitClient } = require("workcell/git");
const { createGitModule } = require("workcell/modules/git");
const { describeWithContainer } = require("../support/container.js");
const { newDirectory } = require("../support/directories.js");
const { saying } = require("../support/failures.js");
const { failure, toolsOver } = require("../support/file-tools.js");
const { seededPicker } = require("../support/files.js");
const { ADA } = require("../support/git-cli.js");
const { main, open, openWith, returned, run } = require("../support/guest.js");
const { openWithTools, toolProgram } = require("../support/tool-bindings.js");

const QUOTA = 100_000;
const bounded = { maxStorageBytes: QUOTA };
const OVER = saying("EDQUOT", "maxStorageBytes");
const namesIn = async (workspace) => (await workspace.fs.readdir("/workspace")).map(({ name }) => name);

/** What the quota should have counted, from the tree itself. */
async function usageOf(fs, directory = "") {
  let bytes = 0;
  for (const { name, size, isDirectory } of await fs.readdir(directory || "/")) {
    bytes += 256 + Buffer.byteLength(name) + (isDirectory ? await usageOf(fs, `${directory}/${name}`) : size);
  }
  return bytes;
}

test.each([0, -1, 1.5, "1", null])("maxStorageBytes cannot be %j", (maxStorageBytes) => {
  expect(() => new Workspace({ maxStorageBytes })).toThrow(/maxStorageBytes.*positive integer/);
});

describe.each(["node", "workers"])("a guest under %s", (profile) => {
  test.each([
    `fs.writeFile("old", new Uint8Array(${QUOTA}))`,
    `fs.writeFile("new", new Uint8Array(${QUOTA / 2}))`,
    `fs.appendFile("old", new Uint8Array(${QUOTA / 2}))`,
    `fs.copyFile("old", "new")`,
    `fs.mkdir("d/".repeat(200), { recursive: true })`,
  ])("changes nothing with %s, and fails though it catches that", async (call) => {
    const old = "o".repeat(60_000);
    const workspace = await openWith({ "/workspace/old": old }, { profile }, bounded);
    const result = await run(workspace, main(`await ${call}.catch(({ code }) => console.log(code));`));
    expect(result).toMatchObject({ status: "failed", stdout: "EDQUOT\n", error: OVER });
    expect(await namesIn(workspace)).toEqual(["old"]);
    expect(await workspace.fs.readFile("/workspace/old", "utf8")).toBe(old);
  });
});

describe("a script", () => {
  const script = (body) => `const fs = require("node:fs"), half = Buffer.alloc(${QUOTA * 0.6}); ${body}`;

  test.each([
    `fs.writeSync(fs.openSync("a", "w"), "x", ${QUOTA})`,
    `fs.ftruncateSync(fs.openSync("a", "w"), 2 ** 40)`,
    `fs.createWriteStream("a").on("error", () => {}).end(Buffer.concat([half, half]))`,
    `fs.writeFileSync("/tmp/a", half); fs.writeFileSync("a", half)`,
    `const fd = fs.openSync("a", "w"); fs.unlinkSync("a"); fs.writeSync(fd, half); fs.writeSync(fd, half)`,
  ])("is bounded in %s, and what was its own is given back", async (body) => {
    const workspace = open({}, bounded);
    expect(
      (await run(workspace, script(`try { ${body} } catch {} process.exitCode = 0;`))).error,
    ).toMatchObject(OVER);
    await returned(workspace, script(`fs.writeFileSync("b", half);`));
  });

  test("can delete a file that it has open, in a workspace that is over the quota", async () => {
    const workspace = await openWith({ "/workspace/a": "x".repeat(2 * QUOTA) }, {}, bounded);
    await returned(workspace, script(`fs.openSync("a"); fs.unlinkSync("a");`));
    expect(await namesIn(workspace)).toEqual([]);
  });
});

test("the application can pass the quota, and a guest can then shrink and delete", async () => {
  const large = "x".repeat(2 * QUOTA);
  const workspace = await openWith({ "/workspace/a": large, "/workspace/d/b": large }, {}, bounded);
  expect((await run(workspace, main(`await fs.writeFile("c", "");`))).error).toMatchObject(OVER);
  const tidy = `await fs.writeFile("a", "less"); await fs.rm("d", { recursive: true }); await fs.writeFile("c", "");`;
  await returned(workspace, main(tidy));
  expect(await namesIn(workspace)).toEqual(["a", "c"]);
});

test.each([...Array(20).keys()])(
  "after any calls there is room for just what the tree leaves, seed %i",
  async (seed) => {
    const pick = seededPicker(seed);
    const path = () => pick(["a", "é", "d", "d/a", "d/longer", "d/d/a"]);
    const randomCall = () =>
      pick([
        [pick(["writeFile", "appendFile"]), path(), "x".repeat(pick([0, 5, 1900, 9000, 45_000]))],
        [pick(["copyFile", "rename", "symlink"]), path(), path()],
        [pick(["mkdir", "rm"]), path(), { recursive: true }],
      ]);
    const workspace = open({}, bounded);
    const apply = main("for (const [name, ...args] of input) await fs[name](...args).catch(() => {});");
    await run(workspace, apply, { input: Array.from({ length: 60 }, randomCall) });
    const room = QUOTA - (await usageOf(workspace.fs)) - 257;
    const fill = (length) => run(workspace, main(`await fs.writeFile("z", new Uint8Array(${length}));`));
    expect((await fill(room + 1)).error).toMatchObject(OVER);
    expect((await fill(room)).exitCode).toBe(0);
  },
);

test("a file is counted anew when it is opened, and keeps no trace of the quota", async () => {
  const storage = join(newDirectory(), "agent.db");
  const first = open({}, { storage, ...bounded });
  const write = (name) => main(`await fs.writeFile("${name}", new Uint8Array(40_000));`);
  await returned(first, write("a"));
  await first.close();
  const second = open({}, { storage });
  await returned(second, write("b"));
  await second.close();
  expect((await run(first, write("c"))).error).toMatchObject(OVER);
  await first.close();
  expect(readFileSync(storage, "latin1")).not.toContain("TRIGGER");
});

test("the default is 512 MiB in memory, and 16 GiB in a file", async () => {
  const source = main(`await fs.writeFile("f", new Uint8Array(32 << 20));
    for (let n = 0; n < 600; n++) await fs.copyFile("f", "f" + n);`);
  const storage = join(newDirectory(), "agent.db");
  expect((await run(open(), source)).error).toMatchObject(saying("EDQUOT", ` ${512 * 2 ** 20} `));
  expect((await run(open({}, { storage }), source)).error).toMatchObject(
    saying("EDQUOT", ` ${16 * 2 ** 30} `),
  );
});

test.each([undefined, "/workspace"])("the write tool is bounded, with the root %s", async (root) => {
  const { workspace, write } = await toolsOver({ "/workspace/a": "" }, { root }, bounded);
  expect(await write({ path: "/workspace/b", content: "x".repeat(QUOTA) })).toEqual(failure("EDQUOT"));
  expect(await namesIn(workspace)).toEqual(["a"]);
});

test("a tool that meets it fails the run that called it through ws:tools", async () => {
  const { write } = await toolsOver({ "/workspace/a": "" }, {}, bounded);
  const call = async (input) => ({ text: (await write(input)).error, isError: true });
  const source = toolProgram(
    `tools.write({ path: "/workspace/b", content: "x".repeat(${QUOTA}) }).catch(message)`,
  );
  expect(await run(openWithTools([{ name: "write", call }]), source)).toMatchObject({
    status: "failed",
    error: OVER,
  });
});

test("what a removal has yet to free is room for the next write", async () => {
  const source =
    main(`for (let i = 0; i < 30; i++) await fs.mkdir("d/" + i + "/a".repeat(100), { recursive: true });
    await fs.writeFile("large", new Uint8Array(9e6));
    await fs.rm("d", { recursive: true });
    await fs.writeFile("rest", new Uint8Array(999_000));
    return fs.readdir(".");`);
  expect(await returned(open({}, { maxStorageBytes: 1e7 }), source)).toEqual(["large", "rest"]);
});

describe("git", () => {
  const dir = "/workspace";

  async function repository() {
    const options = { ...bounded, git: createGitClient(), defaultGitIdentity: ADA };
    const workspace = await openWith(
      { "/workspace/a": "first" },
      { modules: { "ws:git": createGitModule() } },
      options,
    );
    await workspace.git.init({ dir });
    await workspace.git.add({ dir, paths: ["a"] });
    await workspace.git.commit({ dir, message: "First" });
    return workspace;
  }

  test("is bounded for the application and for a guest", async () => {
    const workspace = await repository();
    await workspace.fs.writeFile("/workspace/big", randomBytes(60_000));
    const before = await usageOf(workspace.fs);
    await expect(workspace.git.add({ dir, paths: ["big"] })).rejects.toMatchObject(OVER);
    const source = main(`return cli({ argv: ["add", "big"] });`, `import { cli } from "ws:git";`);
    expect(await run(workspace, source)).toMatchObject({ status: "failed", error: OVER });
    expect(await usageOf(workspace.fs)).toBe(before);
  });

  test("loses nothing when it fails in a workspace that is over the quota", async () => {
    const workspace = await repository();
    await workspace.fs.writeFile("/workspace/a", "unsaved work");
    await workspace.fs.writeFile("/elsewhere", randomBytes(QUOTA));
    await expect(workspace.git.reset({ dir, hard: true })).rejects.toMatchObject(OVER);
    expect(await workspace.fs.readFile("/workspace/a", "utf8")).toBe("unsaved work");
    expect(await workspace.git.status({ dir })).toHaveLength(1);
  });
});

test("saved output and run records stay within it", async () => {
  const workspace = open({}, { ...bounded, output: { maxBytes: 100 } });
  const print = (id, length) => run(workspace, main(`console.log("o".repeat(${length}));`), { id });
  for (let n = 0; n < 12; n++) expect((await print(`run${n}`, 10_000)).truncated.stdout.status).toBe("saved");
  expect(await workspace.fs.readdir("/.computer/output")).toHaveLength(2);
  await expect(workspace.runtime.getExec("run2")).rejects.toMatchObject({ code: "ENOENT" });
  expect((await (await workspace.runtime.getExec("run3")).result()).exitCode).toBe(0);
  expect(await print("huge", 2 * QUOTA)).toMatchObject({
    exitCode: 0,
    truncated: { stdout: { status: "not-saved", reason: expect.stringContaining("EDQUOT") } },
  });
});

describeWithContainer("a container's command", () => {
  test("fails while its files do not fit, and can delete to make room", async () => {
    const workspace = open({}, { backends: [new ContainerBackend()], maxStorageBytes: 3_000_000 });
    const make = (name) => `head -c 2000000 /dev/zero > ${name}`;
    expect((await run(workspace, make("a"))).exitCode).toBe(0);
    expect(await run(workspace, make("b"))).toMatchObject({ exitCode: 1, error: OVER });
    expect(await namesIn(workspace)).toEqual(["a"]);
    expect(await run(workspace, "rm a")).toMatchObject({ exitCode: 0, sync: { status: "complete" } });
    expect(await namesIn(workspace)).toEqual(["b"]);
  });
});
