const { treeOf } = require("../support/files.js");

const FILES = [".env", "[x].js", "a/b/c.ts", "a/d.js", "a-b.js", "{q}", "😀.md"];
const tree = () =>
  treeOf({ ...Object.fromEntries(FILES.map((name) => [`/p/${name}`, ""])), "/p/z": { link: "a" } });
const found = async (...args) => (await (await tree()).find("/p", ...args)).map(({ path }) => path.slice(3));

test("find goes depth first by name, and does not enter links", async () => {
  const entries = await (await tree()).find("/p/", "{a,z}**");
  expect(entries).toStrictEqual([
    { path: "/p/a", type: "dir" },
    { path: "/p/a/b", type: "dir" },
    { path: "/p/a/b/c.ts", type: "file" },
    { path: "/p/a/d.js", type: "file" },
    { path: "/p/a-b.js", type: "file" },
    { path: "/p/z", type: "symlink" },
  ]);
});

test.each([
  ["*.js", ["[x].js", "a-b.js"]],
  ["**/*.js", ["[x].js", "a/d.js", "a-b.js"]],
  ["a/**", ["a/b", "a/b/c.ts", "a/d.js"]],
  ["a/**/d.js", ["a/d.js"]],
  ["**.ts", ["a/b/c.ts"]],
  ["a?b*", ["a-b.js"]],
  ["?.md", ["😀.md"]],
  ["*env", [".env"]],
  ["[x].js", ["[x].js"]],
  ["{.env,a/{d.js,b/*}}", [".env", "a/b/c.ts", "a/d.js"]],
  ["{q}", ["{q}"]],
  ["{q*", ["{q}"]],
  ["d.js", []],
])("the glob %s", async (glob, expected) => {
  expect(await found(glob)).toEqual(expected);
});

test.each([
  [["a"], ["a-b.js"]],
  [["a/**"], ["a-b.js"]],
  [["{a/**,x}"], ["a-b.js"]],
  [["a/*"], ["a", "a-b.js"]],
  [
    ["**/b", "*.js"],
    ["a", "a/d.js"],
  ],
  [["a-b.js/**", "a"], ["a-b.js"]],
])("excluding %j", async (exclude, expected) => {
  expect(await found("a**", { exclude })).toEqual(expected);
});

test("limit and offset count the entries that match", async () => {
  expect(await found("**.js", { offset: 1, limit: 1 })).toEqual(["a/d.js"]);
  expect(await found(undefined, { limit: 0 })).toEqual([]);
});

test("a directory of many pages is listed whole", async () => {
  const paths = Array.from({ length: 512 }, (_, index) => `/${1000 + index}`);
  const fs = await treeOf(Object.fromEntries(paths.map((path) => [path, ""])));
  expect((await fs.find("/")).map(({ path }) => path)).toEqual(paths);
});

test("a glob built to explode is matched or refused", async () => {
  const fs = await treeOf({ [`/${"a".repeat(200)}`]: "" });
  expect(await fs.find("/", `${"*a".repeat(50)}b`)).toEqual([]);
  expect(await fs.find("/", "{a,aa}".repeat(150))).toHaveLength(1);
  await expect(fs.find("/", `${"{a,".repeat(3000)}${"}".repeat(3000)}`)).rejects.toThrow(TypeError);
});

test("ls gives sorted regular files, by whole segments and without links", async () => {
  const fs = await tree();
  expect(await fs.ls("/")).toEqual(FILES.map((name) => `/p/${name}`).sort());
  expect(await fs.ls("/p/a")).toEqual(["/p/a/b/c.ts", "/p/a/d.js"]);
  expect(await fs.ls("/p/.env")).toEqual(["/p/.env"]);
  for (const prefix of ["/p/a-", "/p/z", "/p/z/d.js", "/none"]) expect(await fs.ls(prefix)).toEqual([]);
});
