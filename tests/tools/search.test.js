const { createFindTool, createGrepTool, createListTool } = require("workcell/tools");
const { callable, failure, toolsOver } = require("../support/file-tools.js");

const TREE = {
  "/workspace/a.ts": "one\nTODO a.c\nthree\n",
  "/workspace/b,c.md": "TODO b",
  "/workspace/lib/d.js": "todo abc\nTODO d",
  "/workspace/link": { link: "lib" },
};

const names = (items) => items.map(({ path }) => path.replace("/workspace/", ""));

test("ls describes each entry", async () => {
  const { ls } = await toolsOver(TREE, {}, { now: () => 5 });
  const entry = { mtime: 5, isFile: false, isDirectory: false, isSymbolicLink: false };
  expect(await ls({ path: "/workspace", offset: 1 })).toEqual({
    path: "/workspace",
    count: 3,
    entries: [
      { ...entry, name: "b,c.md", size: 6, isFile: true },
      { ...entry, name: "lib", size: 0, isDirectory: true },
      { ...entry, name: "link", size: 3, isSymbolicLink: true },
    ],
  });
});

test("find searches /workspace by default", async () => {
  const { find } = await toolsOver(TREE);
  const entries = [{ path: "/workspace/lib/d.js", type: "file" }];
  expect(await find({ pattern: "**/*.js" })).toEqual({
    path: "/workspace",
    pattern: "**/*.js",
    count: 1,
    entries,
  });
  expect(names((await find({ pattern: "**", exclude: "lib" })).entries)).toEqual(["a.ts", "b,c.md", "link"]);
  expect(names((await find({ pattern: "*", exclude: ["li*", " ", "a*"] })).entries)).toEqual(["b,c.md"]);
});

test.each([
  [{ query: "a.c" }, ["a.ts"]],
  [{ query: "a.c", regex: true }, ["a.ts", "lib/d.js"]],
  [{ query: "todo", path: "/workspace/lib", ignoreCase: true }, ["lib/d.js", "lib/d.js"]],
  [{ query: "TODO", include: "*.ts" }, ["a.ts"]],
  [{ query: "TODO", include: ["**/*.{js,mjs}", "", "*.ts"] }, ["a.ts", "lib/d.js"]],
  [{ query: "TODO", include: ["b,c.md", "*.ts"] }, ["a.ts", "b,c.md"]],
  [{ query: "TODO", include: [" "], exclude: "*.md" }, ["a.ts", "lib/d.js"]],
  [{ query: "absent" }, []],
])("grep %j", async (input, expected) => {
  const { count, matches } = await (await toolsOver(TREE)).grep(input);
  expect([count, names(matches)]).toEqual([expected.length, expected]);
});

test("several includes keep their commas and lone braces literal, and page in the tree's order", async () => {
  const included = ["a/z.ts", "a,b.md", "a.ts", "c}", "z.js", "{d"];
  const files = [...included, "a-b.md", "b.md", "cx"].map((name) => [`/workspace/${name}`, "x\nx"]);
  const { grep } = await toolsOver(Object.fromEntries(files));
  const input = { query: "x", include: ["{d", "*.js", "a,b.md", "c}", "**/*.ts", "a,*"] };
  const { matches } = await grep(input);
  expect(names(matches)).toEqual(included.flatMap((name) => [name, name]));
  expect(await grep({ ...input, offset: 3, limit: 4 })).toMatchObject({
    matches: matches.slice(3, 7),
    nextOffset: 7,
  });
});

test("grep cuts a long line around its match, between characters", async () => {
  const filler = "😀".repeat(50_000);
  const { grep } = await toolsOver({ "/workspace/min.js": `-${filler}\n${filler}-Needle${filler}` });
  const [{ text, context }] = (await grep({ query: "needle", ignoreCase: true, context: 1 })).matches;
  expect(text).toMatch(/^\(truncated\) \.{3}😀{249}-Needle😀{747}\.{3} \(truncated\)$/u);
  expect(context.map((line) => line.text)).toEqual([`-${"😀".repeat(999)}... (truncated)`, text]);
});

test("grep gives context", async () => {
  const { matches } = await (await toolsOver(TREE)).grep({ query: "three", context: 1 });
  const context = [
    { line: 2, text: "TODO a.c", isMatch: false },
    { line: 3, text: "three", isMatch: true },
  ];
  expect(matches).toEqual([{ path: "/workspace/a.ts", line: 3, text: "three", context }]);
});

describe.each([
  ["ls", createListTool, {}],
  ["find", createFindTool, { pattern: "*" }],
  ["grep", createGrepTool, { query: "x" }],
])("%s", (name, create, fields) => {
  const input = { path: "/d", ...fields };

  test("has nextOffset only while results remain", async () => {
    const files = Array.from({ length: 202 }, (_, index) => [`/d/${index}`, "x"]);
    const { workspace } = await toolsOver(Object.fromEntries(files));
    const { tool } = callable({ tool: create({ workspace }) });
    expect(await tool(input)).toMatchObject({ count: 200, nextOffset: 200 });
    expect(await tool({ ...input, offset: 200, limit: 1 })).toMatchObject({ count: 1, nextOffset: 201 });
    const last = await tool({ ...input, offset: 200, limit: 2 });
    expect([last.count, "nextOffset" in last]).toEqual([2, false]);
  });

  test("returns failures, and its schema bounds the page", async () => {
    const tool = (await toolsOver({}))[name];
    expect(await tool(input)).toEqual(failure("/d"));
    expect(await tool({ ...input, path: "d" })).toEqual(failure("/workspace/d"));
    for (const page of [{ limit: 0 }, { limit: 1001 }, { offset: -1 }]) {
      await expect(tool({ ...input, ...page })).rejects.toThrow(Object.keys(page)[0]);
    }
  });
});

test("a malformed regular expression is a returned failure", async () => {
  expect(await (await toolsOver(TREE)).grep({ query: "(", regex: true })).toEqual(
    failure("regular expression"),
  );
});
