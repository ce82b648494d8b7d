// An error's advice must work in the profile that gave it.
const { failureOf, saying } = require("../support/failures.js");
const { open, openWith, returned } = require("../support/guest.js");

const REQUIRING = `export default () => require("node:path").sep;`;

test("require in an ES module is told of createRequire, which works", async () => {
  expect(await failureOf(open(), REQUIRING)).toMatchObject(
    saying("ERR_COMMONJS", "createRequire(import.meta.url)", "node:module"),
  );
  const advised = `import { createRequire } from "node:module"; const require = createRequire(import.meta.url);`;
  expect(await returned(open(), advised + REQUIRING)).toBe("/");
});

test("under workers it is told only to import", async () => {
  const { message } = await failureOf(open({ profile: "workers" }), REQUIRING);
  expect(message).toContain('import fs from "node:fs/promises"');
  expect(message).not.toContain("createRequire");
});

test.each([
  ["node", false],
  ["workers", true],
])("under %s, that files are async only is said: %s", async (profile, isSaid) => {
  const source = "const fs = {}; export default () => fs.readFileSync();";
  expect((await failureOf(open({ profile }), source)).message.includes("async only")).toBe(isSaid);
});

test.each([
  ["node", false],
  ["workers", true],
])("under %s, that module.exports does not count is said: %s", async (profile, isSaid) => {
  const workspace = await openWith({ "/workspace/a.js": "export const a = 1;" }, { profile });
  const error = await failureOf(workspace, `import a from "./a.js"; export default a;`);
  expect(error).toMatchObject(saying("ERR_LINK", "export default"));
  expect(error.message.includes("module.exports")).toBe(isSaid);
});
