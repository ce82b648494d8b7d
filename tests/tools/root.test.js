const { createAITools } = require("workcell/tools/ai-sdk");
const { download, openWithAssets } = require("../support/assets.js");
const { callable, failure, toolsOver } = require("../support/file-tools.js");
const { seededPicker } = require("../support/files.js");

const TREE = {
  "/app/src/a.txt": "inside",
  "/app/out": { link: "/app2" },
  "/app/secret.txt": { link: "/app2/key.txt" },
  "/app/near": { link: "src" },
  "/app/dangling": { link: "/app2/new.txt" },
  "/app2/key.txt": "secret",
  "/alias": { link: "app" },
};

const CALLS = {
  ls: {},
  find: { pattern: "**" },
  grep: { query: "secret" },
  write: { content: "changed" },
  edit: { edits: [{ oldText: "secret", newText: "changed" }] },
  delete: { recursive: true },
};

describe.each([
  ["a Workspace", (workspace) => workspace],
  ["an fs of the application's own", (workspace) => ({ fs: { ...workspace.fs } })],
])("over %s", (_, wrap) => {
  async function open(root) {
    const { workspace } = await toolsOver(TREE);
    return { fs: workspace.fs, ...callable(createAITools({ workspace: wrap(workspace), root })) };
  }

  test.each(["/app", "/app/src/../", "/alias"])("paths resolve from the root %s", async (root) => {
    const tools = await open(root);
    const spelled = root === "/alias" ? root : "/app";
    expect(await tools.read({ path: "./src/a.txt" })).toMatchObject({ content: "inside" });
    expect(await tools.write({ path: "new/b.txt", content: "b" })).toEqual({
      path: "new/b.txt",
      bytesWritten: 1,
    });
    expect(await tools.fs.readFile("/app/new/b.txt", "utf8")).toBe("b");
    expect(await tools.delete({ path: `${spelled}/new`, recursive: true })).toHaveProperty("deleted");
    const inside = [{ path: `${spelled}/src/a.txt` }];
    expect(await tools.find({ pattern: "*/*" })).toMatchObject({ path: spelled, entries: inside });
    expect(await tools.grep({ query: "e", path: "." })).toMatchObject({ matches: inside });
    expect(await tools.grep({ query: "e", path: "src/a.txt" })).toMatchObject({ matches: inside });
    await expect(tools.read({ path: "out/key.txt" })).rejects.toThrow("symbolic link");
  });

  test.each([
    ["/app2/key.txt", "outside"],
    ["../app2", "outside"],
    ["src/../../app2/new/x", "outside"],
    ["/", "outside"],
    ["out", "symbolic link"],
    ["out/key.txt", "symbolic link"],
    ["out/new/x", "symbolic link"],
    ["secret.txt", "symbolic link"],
    ["dangling", "symbolic link"],
    ["near/a.txt", "symbolic link"],
  ])("every tool refuses %s", async (path, words) => {
    const tools = await open("/app");
    const before = await tools.fs.find("/");
    await expect(tools.read({ path })).rejects.toThrow(words);
    for (const [name, input] of Object.entries(CALLS)) {
      expect([name, await tools[name]({ path, ...input })]).toEqual([name, failure(words)]);
    }
    expect([await tools.fs.find("/"), await tools.fs.readFile("/app2/key.txt", "utf8")]).toEqual([
      before,
      "secret",
    ]);
  });

  test("no random path reaches what is outside", async () => {
    const [tools, pick] = [await open("/app"), seededPicker(3)];
    const segment = () => pick(["", ".", "..", "app", "app2", "src", "out", "near", "key.txt", "secret.txt"]);
    for (let round = 0; round < 300; round++) {
      const path = Array.from({ length: pick([1, 2, 3, 5]) }, segment).join("/");
      expect((await tools.grep({ query: "secret", path })).matches ?? []).toEqual([]);
      await tools.write({ path, content: "changed" });
    }
    expect(await tools.fs.grep("", "/app2")).toEqual([{ path: "/app2/key.txt", line: 1, text: "secret" }]);
  });

  test("an empty path does not delete the root", async () => {
    const tools = await open("/app");
    expect(await tools.delete({ path: "", recursive: true })).toHaveProperty("error");
    expect(await tools.fs.ls("/app")).toEqual(["/app/src/a.txt"]);
  });
});

test("a link that is swapped in during a read is not followed", async () => {
  for (let delay = 0; delay < 6; delay++) {
    const { workspace, read } = await toolsOver({ ...TREE, "/app/key": "inside" }, { root: "/app" });
    const { fs } = workspace;
    const reading = read({ path: "key" }).catch((error) => ({ content: error.code }));
    for (let step = 0; step < delay; step++) await fs.stat("/");
    await fs.rename("/app/secret.txt", "/app/key");
    expect(["inside", "ERR_PATH_SYMLINK"]).toContain((await reading).content);
  }
});

test("a proxy of a workspace's fs is not bypassed", async () => {
  const { workspace } = await toolsOver(TREE);
  const refuse = () => Promise.reject(new Error("not on my watch"));
  const fs = new Proxy(workspace.fs, { get: (target, name) => (name === "rm" ? refuse : target[name]) });
  const tools = callable(createAITools({ workspace: { fs }, root: "/app" }));
  expect(await tools.delete({ path: "src/a.txt" })).toEqual(failure("not on my watch"));
});

test("publish is confined", async () => {
  const { workspace } = await openWithAssets(TREE);
  const { publish } = callable(createAITools({ workspace, root: "/alias" }));
  expect((await download((await publish({ path: "src/a.txt" })).url)).text).toBe("inside");
  expect(await publish({ path: "/app2/key.txt" })).toEqual({ ok: false, ...failure("outside") });
  expect(await publish({ path: "secret.txt" })).toEqual({ ok: false, ...failure("symbolic link") });
});
