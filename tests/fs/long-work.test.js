// Work that a guest or a model can make long: it is bounded, can be stopped, and keeps nothing else waiting.
const { Workspace } = require("workcell");
const { outputOf } = require("../support/application.js");
const { toolsOver } = require("../support/file-tools.js");
const { codeOf } = require("../support/files.js");

// Within the limit on work, and still minutes of it.
const SLOW_PATTERN = "(?=a*b)";
const SLOW_TEXT = `${"a".repeat(200)}\n`.repeat(100_000);

test("a counted pattern is answered, or refused once it takes too much work", async () => {
  const { fs } = new Workspace();
  await fs.writeFile("/few", `${"a".repeat(3000)}b\n${"a".repeat(2499)}b`);
  expect(await fs.grep("(a{50}){50}b", "/few", { regex: true })).toMatchObject([{ line: 1 }]);
  await fs.writeFile("/many", `${"a".repeat(9999)}c`.repeat(100));
  expect(await codeOf(fs.grep("(a{100}){100}b", "/many", { regex: true }))).toBe("ERR_PATTERN_TOO_COMPLEX");
});

test.each(["\\bend$", "^a+ end", "\\Bnd", "é|x$", "^end", "e\\b"])(
  "%s matches a huge line as RegExp does",
  async (pattern) => {
    const { fs } = new Workspace();
    const line = `${"a".repeat(2e6)} end`;
    await fs.writeFile("/file", line);
    expect(await fs.grep(pattern, "/file", { regex: true })).toHaveLength(
      Number(new RegExp(pattern).test(line)),
    );
  },
);

test("a signal stops a search, and the calls behind it go on", async () => {
  const { fs } = new Workspace();
  await fs.writeFile("/file", SLOW_TEXT);
  const [controller, reason] = [new AbortController(), new Error("enough")];
  const { signal } = controller;
  const searches = [fs.grep(SLOW_PATTERN, "/", { regex: true, signal }), fs.find("/", "*", { signal })];
  controller.abort(reason);
  expect(await Promise.all(searches.map((search) => search.catch((error) => error)))).toEqual([
    reason,
    reason,
  ]);
  expect(await fs.ls("/")).toEqual(["/file"]);
});

test("a model's search keeps no call waiting, and stops at its signal", async () => {
  const { workspace, tools } = await toolsOver({ "/workspace/file": SLOW_TEXT });
  const controller = new AbortController();
  const search = tools.grep.execute({ query: SLOW_PATTERN, regex: true }, { abortSignal: controller.signal });
  for (let call = 0; call < 20; call++) await workspace.fs.stat("/workspace/file");
  controller.abort(new Error("enough"));
  expect(await search).toEqual({ error: "enough" });
  await workspace.close();
});

test("a search takes none of Node's threads", async () => {
  const body = `const { fs } = new Workspace();
    await fs.writeFile("/file", ("a".repeat(200) + "\\n").repeat(100_000));
    fs.grep("${SLOW_PATTERN}", "/", { regex: true }).then(() => console.log("searched"));
    await require("node:fs/promises").stat(".");
    console.log("free");
    process.exit(0);`;
  expect((await outputOf(body, "commonjs", { UV_THREADPOOL_SIZE: "1" })).trim()).toBe("free");
});

test("a search refuses a path that renames have made too long, unless it is excluded", async () => {
  const { fs } = new Workspace();
  const chain = `/${"d".repeat(200)}`.repeat(50);
  for (const top of ["/a", "/b"]) await fs.mkdir(top + chain, { recursive: true });
  await fs.rename("/b", `/a${chain}/b`);
  expect(await codeOf(fs.find("/"))).toBe("ENAMETOOLONG");
  expect(await fs.find("/", "**", { exclude: ["**/b"] })).toHaveLength(51);
  await fs.rm("/a", { recursive: true });
  expect(await fs.find("/")).toEqual([]);
});
