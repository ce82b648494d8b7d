const { codeOf, treeOf } = require("../support/files.js");

test("dots, empty segments and trailing slashes are resolved as text", async () => {
  const fs = await treeOf({ "/a/file": "x", "/a/link": { link: "/elsewhere/deep" } });
  for (const path of ["//a/./file/", "/missing/../a/file", "/a/link/../file"]) {
    expect(await fs.readFile(path, "utf8")).toBe("x");
  }
  expect(await codeOf(fs.stat("/A/file"))).toBe("ENOENT");
});

test.each(["", "a", "./a", "/a\0", "/..", "/a/../../a"])("every method refuses the path %j", async (path) => {
  const fs = await treeOf({ "/a": null });
  const calls = [
    ...["readFile", "mkdir", "rm", "readlink", "stat", "lstat", "readdir", "ls", "find"].map((name) =>
      fs[name](path),
    ),
    fs.writeFile(path, ""),
    fs.rename(path, "/b"),
    fs.rename("/a", path),
    fs.chmod(path, 0),
    fs.symlink("/a", path),
    fs.grep("x", path),
  ];
  expect(await Promise.all(calls.map(codeOf))).toEqual(calls.map(() => "EINVAL"));
});

test("an error has a name, a code, a path and a message with the path", async () => {
  const error = await (await treeOf()).stat("/no/./such").catch((thrown) => thrown);
  expect(error).toBeInstanceOf(Error);
  expect(error).toMatchObject({ name: "WorkspaceFsError", code: "ENOENT", path: "/no/such" });
  expect(error.message).toContain("/no/such");
});

test("a path that is too long is refused without being quoted whole", async () => {
  const error = await (await treeOf()).stat(`/${"x".repeat(100_000)}`).catch((thrown) => thrown);
  expect(error.code).toBe("ENAMETOOLONG");
  expect(error.message.length).toBeLessThan(300);
});

test("a lone surrogate in a name becomes U+FFFD", async () => {
  const fs = await treeOf({ "/\ud800😀": "x" });
  expect(await fs.ls("/")).toEqual(["/\ufffd😀"]);
});

test("40 links are followed and 41 are not", async () => {
  const links = Array.from({ length: 41 }, (_, hop) => [`/${hop + 1}`, { link: `${hop}` }]);
  const fs = await treeOf({ "/0": "end", ...Object.fromEntries(links) });
  expect(await fs.readFile("/40", "utf8")).toBe("end");
  expect(await codeOf(fs.readFile("/41"))).toBe("ELOOP");
});

test("a relative target resolves from where the link really is", async () => {
  const fs = await treeOf({ "/a/file": "x", "/a/b/up": { link: "../file" }, "/door": { link: "/a/b" } });
  expect(await fs.readFile("/door/up", "utf8")).toBe("x");
});

test("reading through a dangling link or a file is ENOENT", async () => {
  const fs = await treeOf({ "/file": "", "/dangling": { link: "/none" } });
  for (const method of ["readFile", "stat", "readdir", "find"]) {
    expect([await codeOf(fs[method]("/dangling")), await codeOf(fs[method]("/file/x"))]).toEqual([
      "ENOENT",
      "ENOENT",
    ]);
  }
});

test("an argument of the wrong type rejects with a TypeError that names it", async () => {
  const fs = await treeOf({ "/file": "kept" });
  const calls = [
    ["path", () => fs.stat(7)],
    ["content", () => fs.writeFile("/file", { text: "x" })],
    ["encoding", () => fs.readFile("/file", "latin1")],
    ["mode", () => fs.chmod("/file", "755")],
    ["options", () => fs.rm("/file", true)],
    ["force", () => fs.rm("/file", { force: "no" })],
    ["exclude", () => fs.find("/", "*", { exclude: "file" })],
    ["limit", () => fs.readdir("/", { limit: -1 })],
    ["offset", () => fs.find("/", "*", { offset: 0.5 })],
    ["context", () => fs.grep("x", "/", { context: 2 ** 53 })],
  ];
  for (const [name, call] of calls) {
    await expect(call()).rejects.toThrow(TypeError);
    await expect(call()).rejects.toThrow(name);
  }
  expect(await fs.readFile("/file", "utf8")).toBe("kept");
});

test("detached methods work, in the order they were called", async () => {
  const { mkdir, writeFile, readFile, rename } = await treeOf();
  const calls = [mkdir("/d")];
  for (let round = 0; round < 500; round++) {
    calls.push(writeFile("/d/a", `${round}`), rename("/d/a", "/d/b"), readFile("/d/b", "utf8"));
  }
  const texts = (await Promise.all(calls)).filter((result) => result !== undefined);
  expect(texts).toEqual(Array.from({ length: 500 }, (_, round) => `${round}`));
});
