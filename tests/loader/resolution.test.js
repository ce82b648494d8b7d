// Where the node profile goes beyond Node, or stops short of it.
const { refusalOf, saying } = require("../support/failures.js");
const { open, openWith, returned } = require("../support/guest.js");

const json = JSON.stringify;
const caught = (expression) =>
  `try { await ${expression} } catch ({ code, message }) { return { code, message } }`;

test("an import may leave its extension out, name a directory, or say .js for .ts", async () => {
  const workspace = await openWith({
    "/workspace/package.json": json({ type: "commonjs" }),
    "/workspace/a.ts": "export default 1 as number",
    "/workspace/lib/index.mjs": "export default 2",
  });
  const source = "import a from './a'; import b from './a.js'; import c from './lib'; return [a, b, c]";
  expect(await returned(workspace, source)).toEqual([1, 1, 2]);
});

test("configured modules come before node_modules, and can be required", async () => {
  const modules = { kit: "export const from = 'option'", "ws:host": { twice: ([n]) => 2 * n } };
  const workspace = await openWith(
    { "/workspace/node_modules/kit/index.js": "exports.from = 'file'" },
    { modules },
  );
  const source =
    "return [require('kit').from, await require('ws:host').twice(2), (await import('k' + 'it')).from]";
  expect(await returned(workspace, source)).toEqual(["option", 4, "option"]);
});

test("a static import that is missing rejects exec, and one that is never reached costs nothing", async () => {
  const workspace = open({ modules: { kit: "" } });
  expect(await refusalOf(workspace, "import './a.js'")).toMatchObject(
    saying("ERR_MODULE_NOT_FOUND", "/workspace/a.js"),
  );
  expect(await refusalOf(workspace, "import 'left-pad'")).toMatchObject(
    saying("ERR_MODULE_NOT_FOUND", "left-pad", "kit", "node:os"),
  );
  expect(await refusalOf(workspace, "import 'https://a.example/b.js'")).toMatchObject({
    code: "ERR_MODULE_NOT_CONFIGURED",
  });
  expect(await returned(workspace, "return false ? import('./a.js') : 1")).toBe(1);
});

test("an imported module may do I/O as it loads", async () => {
  const workspace = await openWith({
    "/workspace/a.js": "import fs from 'fs/promises'; export default await fs.readdir('.')",
  });
  expect(await returned(workspace, "export { default } from './a.js'")).toEqual(["a.js"]);
});

test("cwd may be reached through a link", async () => {
  const workspace = await openWith({
    "/workspace/real/a.js": "module.exports = 1",
    "/workspace/link": { link: "real" },
  });
  expect(await returned(workspace, "return require('./a')", { cwd: "link" })).toBe(1);
});

test.each(["../secret/index.js", "/secret", "./link", "secret", "main", "exported", "#out"])(
  "%s does not lead outside the root",
  async (specifier) => {
    const workspace = await openWith({
      "/secret/index.js": "module.exports = 1",
      "/node_modules/secret/index.js": "module.exports = 1",
      "/workspace/link": { link: "../secret" },
      "/workspace/package.json": json({ imports: { "#out": "../secret/index.js" } }),
      "/workspace/node_modules/main/package.json": json({ main: "../../../secret/index.js" }),
      "/workspace/node_modules/exported/package.json": json({ exports: "./../../../secret/index.js" }),
    });
    for (const call of ["require", "import"]) {
      const { code } = await returned(workspace, caught(`${call}(${json(specifier)})`));
      expect(code).toMatch(/NOT_FOUND|OUTSIDE_ROOT|INVALID_PACKAGE_TARGET/);
    }
  },
);

test("a run that may not read cannot require a file", async () => {
  const workspace = await openWith({ "/workspace/a.js": "" });
  const denial = await returned(workspace, caught("require('./a')"), { permissions: [] });
  expect(denial).toMatchObject(saying("ERR_CAPABILITY_DENIED", '"read"'));
});

test("a native addon is named", async () => {
  const workspace = await openWith({ "/workspace/node_modules/fast/index.node": "" });
  expect(await returned(workspace, caught("require('fast')"))).toMatchObject(
    saying("ERR_DLOPEN_DISABLED", "fast", "native addon"),
  );
});

test.each([
  ["is not JSON", "{"],
  ["nests without end", `{"exports":${"[".repeat(500_000)}`],
  ["has an endless path", json({ main: "a/".repeat(500_000) })],
  ["multiplies a specifier", json({ exports: { "./*": `./${"*".repeat(1000)}` } })],
])("a package.json that %s is refused by name", async (_, manifest) => {
  const workspace = await openWith({ "/workspace/node_modules/a/package.json": manifest });
  expect(await returned(workspace, caught("require('a/b')"))).toMatchObject(
    saying("ERR_INVALID_PACKAGE_CONFIG", "a/package.json"),
  );
});

test("by default a graph may be far larger and deeper than under the workers profile, and spends no calls", async () => {
  const link = (n) => [
    `/workspace/${n}.js`,
    n < 900 ? `module.exports = require("./${n + 1}") + 1` : "module.exports = 0",
  ];
  const files = Object.fromEntries(Array.from({ length: 901 }, (_, n) => link(n)));
  expect(await returned(await openWith(files, { maxCapabilityCalls: 1 }), "return require('./0')")).toBe(900);
});

test("the limits on a graph hold for require too, and a module that is read again counts once", async () => {
  const files = { "/workspace/a.js": "/* a */", "/workspace/b.js": "", "/workspace/c.js": "require('./b')" };
  const again =
    "for (let n = 0; n < 50; n++) { delete require.cache['/workspace/a.js']; require('./a') } return 1";
  expect(await returned(await openWith(files, { maxModules: 2, maxSourceBytes: 150 }), again)).toBe(1);
  for (const [options, code] of [
    [{ maxModules: 2 }, "ERR_MODULE_LIMIT"],
    [{ maxImportDepth: 1 }, "ERR_IMPORT_DEPTH_LIMIT"],
  ]) {
    expect(await returned(await openWith(files, options), caught("require('./c')"))).toMatchObject({ code });
  }
});
