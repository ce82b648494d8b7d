const { codeOf, treeOf } = require("../support/files.js");

const TREE = { "/dir/file": "text", "/empty": null, "/link": { link: "dir" }, "/dangling": { link: "none" } };

test.each([
  ["mkdir", ["/dir"], "EEXIST"],
  ["mkdir", ["/dir", { recursive: true }], "ok"],
  ["mkdir", ["/link", { recursive: true }], "ok"],
  ["mkdir", ["/dangling", { recursive: true }], "EEXIST"],
  ["mkdir", ["/dir/file", { recursive: true }], "EEXIST"],
  ["mkdir", ["/", { recursive: true }], "EEXIST"],
  ["mkdir", ["/dangling/x/y", { recursive: true }], "ENOENT"],
  ["mkdir", ["/none/x"], "ENOENT"],
  ["mkdir", ["/dir/file/x/y", { recursive: true }], "ENOTDIR"],
  ["rm", ["/dir"], "ENOTEMPTY"],
  ["rm", ["/none"], "ENOENT"],
  ["rm", ["/none/x", { force: true }], "ok"],
  ["rm", ["/", { recursive: true, force: true }], "EPERM"],
  ["rename", ["/dir", "/dir/"], "ok"],
  ["rename", ["/dir/file", "/link/file"], "ok"],
  ["rename", ["/none", "/none"], "ENOENT"],
  ["rename", ["/dir", "/none/x"], "ENOENT"],
  ["rename", ["/empty", "/dir/file/x"], "ENOENT"],
  ["rename", ["/link", "/empty"], "EISDIR"],
  ["rename", ["/empty", "/link"], "ENOTDIR"],
  ["rename", ["/empty", "/dir"], "ENOTEMPTY"],
  ["rename", ["/", "/x"], "EINVAL"],
  ["rename", ["/empty", "/"], "EINVAL"],
  ["rename", ["/dir", "/link/x"], "EINVAL"],
  ["chmod", ["/dangling", 0], "ENOENT"],
  ["symlink", ["x", "/dangling"], "EEXIST"],
  ["symlink", ["x", "/none/x"], "ENOENT"],
  ["symlink", ["x", "/dir/file/x"], "ENOTDIR"],
  ["symlink", ["x", "/link/x"], "ENOTDIR"],
  ["readlink", ["/dir"], "EINVAL"],
  ["readlink", ["/none"], "ENOENT"],
  ["readdir", ["/dir/file"], "ENOTDIR"],
  ["find", ["/dir/file"], "ENOTDIR"],
  ["grep", ["x", "/none"], "ENOENT"],
])("%s of %j is %s and changes nothing", async (method, args, code) => {
  const fs = await treeOf(TREE);
  const before = await fs.find("/");
  expect(await codeOf(fs[method](...args))).toBe(code);
  expect(await fs.find("/")).toEqual(before);
});

test("a new workspace holds only its root", async () => {
  const fs = await treeOf();
  expect(await fs.stat("/")).toMatchObject({ name: "", mode: 0o755, size: 0, isDirectory: true });
  expect(await fs.readdir("/")).toEqual([]);
});

test("mkdir gives its mode to the last directory only", async () => {
  const fs = await treeOf();
  expect(await fs.mkdir("/a/b", { recursive: true, mode: 0o700 })).toBeUndefined();
  expect([(await fs.stat("/a")).mode, (await fs.stat("/a/b")).mode]).toEqual([0o755, 0o700]);
});

test("rename keeps inode and mtime, chmod sets mtime, and a directory notes changes to its entries", async () => {
  let clock = 1000;
  const fs = await treeOf(TREE, { now: () => clock });
  const { inode } = await fs.stat("/dir/file");
  clock = 2000.7;
  await fs.rename("/dir/file", "/dangling");
  expect(await fs.lstat("/dangling")).toMatchObject({ inode, mtime: 1000, isFile: true });
  await fs.chmod("/dangling", 0);
  expect(await fs.stat("/dangling")).toMatchObject({ mode: 0, mtime: 2000 });
  expect(await fs.readFile("/dangling", "utf8")).toBe("text");
  expect([(await fs.stat("/dir")).mtime, (await fs.stat("/empty")).mtime]).toEqual([2000, 1000]);
});

test("mtime is the system's time by default, and a clock that gives no time is refused", async () => {
  const before = Date.now();
  const { mtime } = await (await treeOf({ "/file": "" })).stat("/file");
  expect(mtime).toBeGreaterThanOrEqual(before);
  expect(mtime).toBeLessThanOrEqual(Date.now());
  await expect(treeOf({ "/file": "" }, { now: () => "noon" })).rejects.toThrow("now()");
});

test("a link keeps its target as written", async () => {
  const fs = await treeOf({ "/link": { link: "../é//x/" } }, { now: () => 5 });
  const shared = { name: "link", mtime: 5, size: 9, isFile: false, isDirectory: false, isSymbolicLink: true };
  expect(await fs.readlink("/link")).toBe("../é//x/");
  expect(await fs.lstat("/link")).toStrictEqual({ ...shared, inode: expect.any(Number), mode: 0o777 });
  expect(await fs.readdir("/")).toStrictEqual([{ ...shared, parentPath: "/" }]);
});

test("readdir sorts by UTF-8 bytes and pages", async () => {
  const sorted = ["B", "a", "a-b", "é", "\uff5e", "😀"];
  const fs = await treeOf(Object.fromEntries(sorted.toReversed().map((name) => [`/${name}`, ""])));
  const names = async (page) => (await fs.readdir("/", page)).map(({ name }) => name);
  expect(await names()).toEqual(sorted);
  expect(await names({ offset: 2, limit: 3 })).toEqual(sorted.slice(2, 5));
  for (const page of [{ limit: 0 }, { offset: 6 }, { offset: 99 }]) expect(await names(page)).toEqual([]);
});

describe("a read-only mount", () => {
  const mount = { kind: "test", strategy: "eager", mode: "read-only", materialize: async () => {} };
  const mounted = () =>
    treeOf({ "/free": "", "/door": { link: "/mnt/data" }, "/mnt": null }, { mounts: { "/mnt/data": mount } });

  test.each([
    ["writeFile", ["/mnt/data/x", ""]],
    ["writeFile", ["/door/x", ""]],
    ["mkdir", ["/door/x/y", { recursive: true }]],
    ["symlink", ["x", "/door/x"]],
    ["rm", ["/mnt/data/x", { force: true }]],
    ["rename", ["/free", "/door/x"]],
    ["chmod", ["/door", 0]],
    ["rm", ["/mnt", { recursive: true }]],
    ["rename", ["/mnt", "/moved"]],
    ["chmod", ["/", 0]],
  ])("refuses %s of %j", async (method, args) => {
    expect(await codeOf((await mounted())[method](...args))).toBe("EROFS");
  });

  test("leaves its neighbours, and links to it, alone", async () => {
    const fs = await mounted();
    await fs.mkdir("/mnt", { recursive: true });
    await fs.rename("/free", "/mnt/data2");
    await fs.rm("/door");
    expect(await fs.ls("/")).toEqual(["/mnt/data2"]);
  });
});
