const { createAITools } = require("workcell/tools/ai-sdk");
const { createTanStackTools } = require("workcell/tools/tanstack-ai");
const { open, putInCopy, readCopy } = require("../support/attached.js");

async function setUp(options) {
  const workspace = open();
  await putInCopy(workspace, { a: "0\n", b: "0\n" });
  return { workspace, tools: createAITools({ workspace, checkpoints: true, ...options }) };
}

test("the tools are there only when asked for, and a read-only set cannot restore", async () => {
  const { workspace, tools } = await setUp({ readonly: true });
  expect(Object.keys(tools)).toEqual(["read", "ls", "find", "grep", "changes"]);
  expect(createAITools({ workspace })).not.toHaveProperty("changes");
  expect(() => createAITools({ workspace: { fs: workspace.fs }, checkpoints: true })).toThrow(/checkpoints/);
  const free = createTanStackTools({ workspace, checkpoints: true, approve: "mutating" }).filter(
    (tool) => !tool.needsApproval,
  );
  expect(free.map(({ name }) => name)).toEqual(Object.keys(tools));
});

test("a model sees its changes, takes them back, and undoes that", async () => {
  const { workspace, tools } = await setUp();
  expect(await tools.changes.execute({})).toEqual({ error: expect.stringContaining("no checkpoint") });
  const { id } = await tools.checkpoint.execute({ label: "start" });
  await putInCopy(workspace, { a: "1\n", b: null });
  expect(await tools.changes.execute({ patch: true })).toEqual({
    since: id,
    changes: [
      { path: "/workspace/a", change: "modified", type: "file" },
      { path: "/workspace/b", change: "deleted", type: "file" },
    ],
    patch: expect.stringContaining("-0\n+1\n"),
  });
  const { undo } = await tools.restore.execute({ id, paths: ["/workspace/b"] });
  expect(await readCopy(workspace)).toEqual({ a: "1\n", b: "0\n" });
  await tools.restore.execute({ id: undo });
  expect(await readCopy(workspace)).toEqual({ a: "1\n" });
  expect(await tools.restore.execute({ id: "unknown" })).toEqual({
    error: expect.stringContaining("unknown"),
  });
});

test("a root confines what is shown and what is restored", async () => {
  const { workspace, tools } = await setUp({ root: "/workspace" });
  await workspace.fs.mkdir("/private");
  await workspace.fs.writeFile("/private/key", "old");
  await putInCopy(workspace, { out: { link: "/private" } });
  const { id } = await tools.checkpoint.execute({});
  await workspace.fs.writeFile("/private/key", "new");
  await putInCopy(workspace, { a: "1\n" });

  expect(JSON.stringify(await tools.changes.execute({ patch: true }))).not.toContain("key");
  const outside = await tools.restore.execute({ id, paths: ["../private"] });
  expect(outside).toEqual({ error: "../private is outside /workspace." });
  await tools.restore.execute({ id, paths: ["out/key"] });
  await tools.restore.execute({ id });
  expect(await readCopy(workspace)).toMatchObject({ a: "0\n" });
  expect(await workspace.fs.readFile("/private/key", "utf8")).toBe("new");
});

test("a long list and a long patch are cut, and say so", async () => {
  const { workspace, tools } = await setUp();
  await tools.checkpoint.execute({});
  await putInCopy(
    workspace,
    Object.fromEntries(Array.from({ length: 205 }, (_, n) => [n, `${n}\n`.repeat(200)])),
  );
  const first = await tools.changes.execute({ patch: true });
  expect([first.changes.length, first.more, first.patchTruncated]).toEqual([200, 5, true]);
  expect((await tools.changes.execute({ offset: first.nextOffset })).changes).toHaveLength(5);
  let patch = first.patch;
  for (let page = first; page.patchTruncated; patch += page.patch) {
    page = await tools.changes.execute({ patch: true, patchOffset: page.nextPatchOffset });
  }
  expect(patch).toBe(await workspace.checkpoints.patch(first.since, undefined, { root: "/" }));
});
