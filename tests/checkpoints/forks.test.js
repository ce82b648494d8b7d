const { newStoragePath } = require("../support/application.js");
const { codeOf } = require("../support/files.js");
const { main, open, openWith, returned } = require("../support/guest.js");
const { textsOf } = require("../support/snapshots.js");

test("a fork has its parent's backends, modules and mounts, and its own tree and runs", async () => {
  const mounts = {
    "/docs": { mode: "read-only", materialize: (to) => to.writeFile("/docs/guide", Buffer.from("text")) },
  };
  const parent = await openWith(
    { "/workspace/a": "1" },
    { modules: { two: "export default '2'" } },
    { mounts },
  );
  const fork = await parent.fork();
  await returned(fork, main(`await fs.writeFile("a", two);`, `import two from "two";`), { id: "r" });
  expect(await textsOf(fork.fs)).toEqual({ "/docs/guide": "text", "/workspace/a": "2" });
  expect(await parent.fs.readFile("/workspace/a", "utf8")).toBe("1");
  expect(await codeOf(fork.fs.rm("/docs/guide"))).toBe("EROFS");
  expect(await codeOf(parent.runtime.getExec("r"))).toBe("ENOENT");
  expect(await parent.forks()).toEqual([{ name: fork.name, createdAt: expect.any(Number) }]);
});

test("a name gives the same fork, also after reopening, until it is discarded", async () => {
  const storage = newStoragePath();
  const first = open({}, { storage });
  const [fork, again] = await Promise.all([first.fork({ name: "try" }), first.fork({ name: "try" })]);
  expect(again).toBe(fork);
  await fork.fs.writeFile("/a", "1");
  const running = await fork.runtime.exec(main("await new Promise((end) => setTimeout(end, 50_000));"));
  await first.close();
  expect((await running.result()).status).toBe("cancelled");

  const second = open({}, { storage });
  const reopened = await second.fork({ name: "try" });
  expect(await textsOf(reopened.fs)).toEqual({ "/a": "1" });
  await reopened.discard();
  expect(await second.forks()).toEqual([]);
  expect(await textsOf((await second.fork({ name: "try" })).fs)).toEqual({});
  expect(await codeOf(reopened.fs.writeFile("/a", "2"))).toBe("ENOENT");
});

test("a merge applies what the fork changed since the checkpoint that it came from", async () => {
  const parent = await openWith({ "/a": "1", "/b": "1", "/c": "1" });
  const { id } = await parent.checkpoints.create();
  await parent.fs.writeFile("/b", "parent");
  const fork = await parent.fork({ from: id });
  expect(await fork.fs.readFile("/b", "utf8")).toBe("1");
  for (const { fs } of [parent, fork]) await fs.writeFile("/same", "both");
  await fork.fs.writeFile("/a", "fork");
  await fork.fs.rm("/c");
  await fork.merge();
  expect(await textsOf(parent.fs)).toEqual({ "/a": "fork", "/b": "parent", "/same": "both" });
  expect(await parent.forks()).toEqual([]);
  expect(await codeOf(fork.merge())).toBe("ENOENT");
  expect(await codeOf(parent.merge())).toBe("EINVAL");
});

test("a conflict lists its paths and changes nothing, so that it can be settled", async () => {
  const parent = await openWith({ "/a": "1", "/b": "1" });
  const fork = await parent.fork();
  for (const path of ["/a", "/b", "/new"]) await fork.fs.writeFile(path, "fork");
  await parent.fs.writeFile("/a", "parent");
  await parent.fs.rm("/b");
  await expect(fork.merge()).rejects.toMatchObject({ code: "ECONFLICT", paths: ["/a", "/b"] });
  expect(await textsOf(parent.fs)).toEqual({ "/a": "parent" });
  await fork.fs.writeFile("/a", "parent");
  await fork.fs.rm("/b");
  await fork.merge();
  expect(await textsOf(parent.fs)).toEqual({ "/a": "parent", "/new": "fork" });
});
