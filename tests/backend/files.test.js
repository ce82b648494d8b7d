// `node:fs` in the "workers" profile.
const { WorkerBundle } = require("workcell");
const { caughtIn, failureOf, saying } = require("../support/failures.js");
const guests = require("../support/guest.js");

const { main, returned } = guests;
const inProfile = (options) => ({ profile: "workers", ...options });
const open = (options, ...rest) => guests.open(inProfile(options), ...rest);
const openWith = (entries, options, ...rest) => guests.openWith(entries, inProfile(options), ...rest);
const evaluate = (body, imports, options) => guests.evaluate(body, imports, inProfile(options));

const TREE = {
  "/workspace/a.txt": "alpha",
  "/workspace/dir/b c.txt": "beta",
  "/workspace/empty": null,
  "/workspace/link": { link: "dir" },
};
const inTree = async (body, execOptions) => returned(await openWith(TREE), main(body), execOptions);
const read = (path) => `await fs.readFile("${path}", "utf8")`;

const CHANGES = [
  `writeFile("new", "")`,
  `appendFile("a.txt", "")`,
  `copyFile("a.txt", "new")`,
  `rename("a.txt", "new")`,
  `unlink("a.txt")`,
  `rmdir("empty")`,
  `mkdir("new/deep", { recursive: true })`,
  `rm("dir", { recursive: true })`,
  `chmod("a.txt", 0o600)`,
  `symlink("a.txt", "new")`,
];

describe("reading and writing", () => {
  test("bytes come as a Buffer, or as a Uint8Array with Node modules off", async () => {
    const body = `await fs.writeFile("a", "hi"); const bytes = await fs.readFile("a"); return [bytes.constructor.name, ...bytes];`;
    expect(await evaluate(body)).toEqual(["Buffer", 104, 105]);
    expect(await evaluate(body, "", { compatibilityFlags: [] })).toEqual(["Uint8Array", 104, 105]);
  });

  test.each([
    [`"6869", "hex"`, [104, 105]],
    [`"aGk=", { encoding: "base64" }`, [104, 105]],
    [`"é", "latin1"`, [233]],
    [`"é", "UTF-8"`, [195, 169]],
    [`new Uint8Array([1, 2]), "hex"`, [1, 2]],
    ["new Uint8Array([1, 2]).buffer", [1, 2]],
    ["new DataView(new Uint8Array([1, 2, 3]).buffer, 1, 1)", [2]],
    ["new Uint16Array([0x0101])", [1, 1]],
  ])("writeFile and appendFile take %s", async (data, bytes) => {
    const body = `await fs.writeFile("a", ${data}); await fs.appendFile("a", ${data}); return [...await fs.readFile("a")];`;
    expect(await evaluate(body)).toEqual([...bytes, ...bytes]);
  });

  test("bytes are copied when the call is made", async () => {
    const body = `const bytes = new Uint8Array([97]); const done = fs.writeFile("a", bytes); bytes[0] = 98; await done;`;
    expect(await evaluate(`${body} return ${read("a")};`)).toBe("a");
  });

  test("mode applies to a new entry only", async () => {
    const body = `await fs.writeFile("w", "", { mode: 0o600 }); await fs.writeFile("w", "", { mode: 0o755 });
      await fs.appendFile("a", "", { mode: "640" }); await fs.mkdir("d", 0o700); await fs.mkdir("e", { mode: 0o750 });
      return Promise.all(["w", "a", "d", "e"].map(async (path) => (await fs.stat(path)).mode & 0o777));`;
    expect(await evaluate(body)).toEqual([0o600, 0o640, 0o700, 0o750]);
  });

  test("copyFile and rename replace a file, and rename moves a directory", async () => {
    const body = `await fs.writeFile("copy", "old"); await fs.copyFile("a.txt", "copy"); await fs.appendFile("copy", "!");
      await fs.rename("dir", "moved"); await fs.rename("copy", "moved/b c.txt");
      return [${read("a.txt")}, ${read("moved/b c.txt")}, await fs.readdir()];`;
    expect(await inTree(body)).toEqual(["alpha", "alpha!", ["a.txt", "empty", "link", "moved"]]);
  });

  test.each(CHANGES)("%s is one call and gives undefined, and needs write access", async (call) => {
    const workspace = await openWith(TREE, { maxCapabilityCalls: 1 });
    expect(await returned(workspace, main(`return typeof await fs.${call};`))).toBe("undefined");
    const error = await caughtIn(await openWith(TREE, { access: "read" }), `fs.${call}`);
    expect(error).toMatchObject(saying("ERR_READ_ONLY", "write access"));
  });

  test("200 reads at once all succeed", async () => {
    const body = `return Promise.all(Array.from({ length: 200 }, () => fs.readFile("a.txt", "utf8")));`;
    expect(await inTree(body)).toEqual(Array(200).fill("alpha"));
  });
});

describe("entries", () => {
  test("readdir lists cwd by default, and recurses without entering links", async () => {
    expect(await inTree("return fs.readdir();", { cwd: "dir" })).toEqual(["b c.txt"]);
    const listed = ["a.txt", "dir", "dir/b c.txt", "empty", "link"];
    expect(await inTree(`return fs.readdir(".", { recursive: true });`)).toEqual(listed);
    const typed = await inTree(`return fs.readdir(".", { recursive: true, withFileTypes: true });`);
    expect(typed[2]).toEqual({ name: "b c.txt", parentPath: "/workspace/dir" });
  });

  test("an empty cwd is root", async () => {
    expect(await inTree("return process.cwd();", { cwd: "" })).toBe("/workspace");
  });

  test("a write costs its path, its data and 16 bytes more", async () => {
    const body = `return Promise.all([239, 240].map((n) => fs.writeFile("f", "x".repeat(n)).then(() => true, () => false)));`;
    expect(await returned(open({ maxCapabilityBytes: 256 }), main(body))).toEqual([true, false]);
  });

  test("a read costs its path and 8 bytes more", async () => {
    const workspace = await openWith({ "/workspace/f": "" }, { maxCapabilityRequestBytes: 18 });
    const body = `return [await fs.readFile("f", "utf8"), await fs.readdir("."), await fs.stat("f").catch((e) => e.code)];`;
    expect(await returned(workspace, main(body))).toEqual(["", ["f"], "ERR_REQUEST_TOTAL_LIMIT"]);
  });

  test("stat is plain data, and its times follow the workspace's clock", async () => {
    const workspace = open({}, { now: () => 1234 });
    const stats = await returned(workspace, main(`await fs.writeFile("a", "é"); return fs.stat("a");`));
    const { inode, mode } = await workspace.fs.stat("/workspace/a");
    expect(stats).toEqual({ name: "a", inode, mode, mtime: 1234, mtimeMs: 1234, size: 2 });
    expect((await workspace.fs.stat("/workspace")).mtime).toBe(1234);
  });

  test("a clock that throws fails the write alone", async () => {
    const now = jest.fn(() => 1);
    const workspace = await openWith(TREE, {}, { now });
    now.mockImplementation(() => JSON.parse("{"));
    expect((await caughtIn(workspace, `fs.writeFile("a.txt", "")`)).message).toContain("now");
    expect(await returned(workspace, main(`return ${read("a.txt")};`))).toBe("alpha");
  });

  test.each(["rm", "unlink"])("%s removes a link and not its target", async (name) => {
    const body = `await fs.${name}("link", { recursive: true }); return fs.readdir(".", { recursive: true });`;
    expect(await inTree(body)).toEqual(["a.txt", "dir", "dir/b c.txt", "empty"]);
  });

  test("access ignores its mode", async () => {
    expect(await inTree(`return typeof await fs.access("a.txt", fs.constants.X_OK);`)).toBe("undefined");
  });
});

test.each([
  `"file:///workspace/dir/b%20c.txt"`,
  `"file://localhost/workspace/dir/b c.txt?query#hash"`,
  `{ href: "file:///workspace/dir/b%20c.txt" }`,
  `"link/../dir/b c.txt"`,
])("%s is a path", async (path) => {
  expect(await inTree(`return fs.readFile(${path}, "utf8");`)).toBe("beta");
});

test.each([
  [`readFile("a.txt", "hex")`, { name: "TypeError", ...saying("ERR_INVALID_ARG_VALUE", "utf8") }],
  ["readFile(3)", { name: "TypeError", ...saying("ERR_INVALID_ARG_TYPE", "path") }],
  [`readFile("")`, { code: "ENOENT" }],
  [`readFile("a\\0")`, saying("EINVAL", "NUL")],
  [`readFile("a.txt", { signal: { aborted: true } })`, { name: "AbortError" }],
  [`readFile({ href: "https://a.test/" })`, { code: "ERR_INVALID_URL_SCHEME" }],
  [`readFile("file://a.test/workspace/a.txt")`, { code: "ERR_INVALID_FILE_URL_HOST" }],
  [`readFile("file:///workspace/dir%2F..")`, { code: "ERR_INVALID_FILE_URL_PATH" }],
  [`readFile("file:///workspace/%")`, { code: "ERR_INVALID_FILE_URL_PATH" }],
  [`readFile("file:///workspace/%2e%2e/a")`, { code: "ERR_PATH_OUTSIDE_ROOT" }],
  [
    `readFile("/workspace2")`,
    { path: "/workspace2", ...saying("ERR_PATH_OUTSIDE_ROOT", "must stay under /workspace") },
  ],
  [`readFile("big")`, saying("ERR_FILE_TOO_LARGE", "file read exceeds 256 bytes", "maxCapabilityBytes")],
  [`readdir(".")`, saying("ERR_TOO_MANY_ENTRIES", "directory exceeds 4 entries", "maxDirectoryEntries")],
  [`readdir("link")`, saying("ERR_PATH_SYMLINK", "symbolic link")],
  [`writeFile("a.txt", 1)`, { name: "TypeError", ...saying("ERR_INVALID_ARG_TYPE", "data") }],
  [`writeFile("a.txt", { a: 1 })`, { name: "TypeError" }],
  [`writeFile("a.txt", "", { flag: "a" })`, saying("ERR_INVALID_ARG_VALUE", "flag", "appendFile")],
  [`writeFile("a.txt", "", "rot13")`, { name: "TypeError", message: expect.stringContaining("rot13") }],
  [`writeFile("a.txt", new Uint8Array(300))`, saying("ERR_CALL_SIZE_LIMIT", "request exceeds 256 bytes")],
  [`appendFile("a.txt", "", { flag: "ax" })`, { code: "EEXIST" }],
  [`appendFile("no/a", "")`, { code: "ENOENT" }],
  [`copyFile("a.txt", "big", fs.constants.COPYFILE_EXCL)`, { code: "EEXIST" }],
  [`copyFile("dir", "new")`, { code: "EISDIR" }],
  [`copyFile("gone", "new")`, { code: "ENOENT", path: "/workspace/gone" }],
  [`rename("gone", "new")`, { code: "ENOENT", path: "/workspace/gone" }],
  [`rename("empty", "dir")`, { code: "ENOTEMPTY" }],
  [`rename("dir", "dir/inner")`, { code: "EINVAL" }],
  [`rename("a.txt", "link")`, { code: "ERR_PATH_SYMLINK" }],
  [`rename("link", "new")`, { code: "ERR_PATH_SYMLINK" }],
  [`rename(".", "new")`, { code: "EPERM" }],
  [`rm(".", { recursive: true, force: true })`, { code: "EPERM" }],
  [`unlink("dir")`, { code: "EISDIR" }],
  [`rmdir("dir")`, { code: "ENOTEMPTY" }],
  [`rmdir("a.txt")`, { code: "ENOTDIR" }],
  [`rmdir("dir", { recursive: true })`, saying("ERR_INVALID_ARG_VALUE", "fs.rm(")],
  [`chmod("a.txt", -1)`, saying("ERR_INVALID_ARG_VALUE", "mode")],
  [`symlink("link/b", "new")`, { code: "ERR_PATH_SYMLINK" }],
])("%s rejects and changes nothing", async (call, error) => {
  const options = { maxCapabilityBytes: 256, maxDirectoryEntries: 4 };
  const workspace = await openWith({ ...TREE, "/workspace/big": "x".repeat(257) }, options);
  const before = await workspace.fs.find("/");
  expect(await caughtIn(workspace, `fs.${call}`)).toMatchObject(error);
  expect(await workspace.fs.find("/")).toEqual(before);
  expect(await workspace.fs.readFile("/workspace/a.txt", "utf8")).toBe("alpha");
});

describe("the forms that are left out", () => {
  test.each([
    ["readFileSync", "readFile"],
    ["existsSync", "access"],
    ["mkdirSync", "mkdir"],
    ["createReadStream", "readFile"],
    ["createWriteStream", "writeFile"],
    ["open", "readFile"],
    ["writeSync", "writeFile"],
    ["cp", "copyFile"],
  ])("%s names %s, however it is imported", async (name, replacement) => {
    const workspace = open();
    for (const [clause, callee] of [
      [`{ ${name} }`, name],
      ["files", `files.${name}`],
      ["* as fs", `fs.${name}`],
    ]) {
      for (const module of ["node:fs", "fs/promises"]) {
        const error = await failureOf(
          workspace,
          `import ${clause} from "${module}"; export default () => ${callee}("a");`,
        );
        expect(error).toMatchObject(saying("ERR_FS_ASYNC_ONLY", name, `await fs.${replacement}(`));
      }
    }
  });

  test("a namespace of any name gets the advice for a Sync function", async () => {
    const error = await failureOf(
      open(),
      `import * as files from "fs"; export default () => files.statSync("a");`,
    );
    expect(error).toMatchObject(saying("ERR_FS_ASYNC_ONLY", "await fs.stat("));
  });

  test.each([
    `readFile("a", "utf8", done)`,
    `writeFile("a", "", {}, done)`,
    `stat("a", done)`,
    "readdir(done)",
  ])("the callback in %s is refused at once", async (call) => {
    const error = await caughtIn(open(), `new Promise((done) => fs.${call})`, "", { timeoutMs: 5000 });
    expect(error).toMatchObject(saying("ERR_FS_ASYNC_ONLY", "callback"));
  });

  test("are not listed, and node:fs lists the same functions and promises", async () => {
    const imports = `import * as all from "node:fs"; import * as promised from "node:fs/promises";`;
    const [all, promised] = await evaluate("return [Object.keys(all), Object.keys(promised)];", imports);
    expect(promised).toHaveLength(18);
    expect(all).toEqual([...promised, "promises"].sort());
  });
});

test("the functions can be given to map as they are", async () => {
  const body = `await Promise.all(["a.txt"].map(fs.unlink)); return (await Promise.all(["dir"].map(fs.stat)))[0].name;`;
  expect(await inTree(body)).toBe("dir");
});

test("a guest reads a read-only mount, and cannot change or move it", async () => {
  const workspace = open({}, { mounts: { "/workspace/data/docs": WorkerBundle({ "a.txt": "alpha" }) } });
  await workspace.ready();
  const cwd = "data/docs";
  expect(
    await returned(workspace, main(`await fs.copyFile("a.txt", "../copy"); return ${read("../copy")};`), {
      cwd,
    }),
  ).toBe("alpha");
  const onMount = CHANGES.filter((call) => !call.startsWith("rm"));
  for (const call of [
    ...onMount,
    `rename("../copy", "new")`,
    `rename("..", "/workspace/moved")`,
    `rm("..", { recursive: true })`,
  ]) {
    expect([call, (await caughtIn(workspace, `fs.${call}`, "", { cwd })).code]).toEqual([call, "EROFS"]);
  }
});
