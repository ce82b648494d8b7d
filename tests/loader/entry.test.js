// What an entry may be, and how a text that cannot run is refused.
const { failureOf, refusalOf, saying } = require("../support/failures.js");
const { open, openWith, returned, run } = require("../support/guest.js");

describe("a top-level return gives the value", () => {
  test.each([
    ["alone", "return 6 * 7"],
    ["beside require", "return require('node:path').sep.length + 41"],
    ["beside await", "const n = await 42\nreturn n"],
    ["beside require and await", "const { sep } = require('node:path'); return (await sep).length + 41"],
    [
      "before an import",
      "#!/usr/bin/env node\nconst n = 41\nimport { sep } from 'node:path'\n[1].map(Number)\nreturn n + sep.length",
    ],
    ["beside exports", "export const n = 42; export { n as m }; export * from 'node:path'; if (n) return n"],
    ["beside import.meta", "return import.meta.main && 42 // no line end"],
    [
      "in TypeScript",
      "import type { A } from './a'; enum E { N = 42 } const n: number = await E.N; return n as A",
    ],
  ])("%s", async (_, source) => {
    expect(await returned(open(), source)).toBe(42);
  });

  test.each([
    ["", 1, 7],
    ["import {\n sep } from 'node:path'; '😀';", 2, 37],
    ["type A = 1;\n\nimport 'node:path';", 3, 26],
  ])("and keeps lines and columns after %j", async (before, line, column) => {
    const { stack } = await failureOf(open(), `${before}throw new Error("here"); return await 1`);
    expect(stack.match(/__entry__:\d+:\d+/g)).toEqual([`__entry__:${line}:${column}`]);
  });

  test("in a file that is an ES module by its name", async () => {
    const workspace = await openWith({ "/workspace/main.mjs": "return typeof require" });
    expect(await returned(workspace, { file: "main.mjs" })).toBe("undefined");
  });

  test("but not beside a default export, in an imported module, or under the workers profile", async () => {
    const workspace = await openWith({ "/workspace/a.mjs": "return 1" });
    expect(await refusalOf(workspace, "export default 1; return 2")).toMatchObject(
      saying("ERR_SYNTAX", "both"),
    );
    expect(await refusalOf(workspace, "import './a.mjs'")).toMatchObject(saying("ERR_SYNTAX", "a.mjs:1:1"));
    expect(await refusalOf(open({ profile: "workers" }), "return 1")).toMatchObject(
      saying("ERR_SYNTAX", "Return from the default export"),
    );
  });
});

test.each(["", "export const a = 1", "module.exports = () => 1"])(
  "the script %j has the value null",
  async (source) => {
    expect(await run(open(), source)).toMatchObject({ exitCode: 0, value: null });
  },
);

test("TypeScript without import or export is CommonJS, and has its own forms of it", async () => {
  const workspace = await openWith({ "/workspace/a.cts": "const n: number = 2; export = { n };" });
  const source =
    "import type { A } from 'a'; import a = require('./a.cjs'); const n: A = a.n; return [n, typeof module]";
  expect(await returned(workspace, source)).toEqual([2, "object"]);
});

describe.each(["node", "workers"])("under the %s profile", (profile) => {
  test.each([
    ["let a; let a;", ":1:12"],
    ["export { nope };", "nope"],
    ["let t: number; export { nope };", "nope"],
    ["/(/;", "regular expression"],
    ["with (a) {}", "with"],
    ["class A { m() { this.#x } }", "#x"],
    ["@sealed class A {}", "Decorators"],
    ["class A { accessor x }", "accessor"],
    ["const a = <div>hi {x}</div>;", "JSX"],
    ["import defer * as a from 'fs';", "import defer"],
    ["const a: number = 1;\nconst b = a + ;", ":2:15"],
    ["namespace N { export let a = 1 }", "Export a `const`"],
  ])("%j is a syntax error", async (source, fragment) => {
    const error = await refusalOf(open({ profile }), `${source}\nexport default 1`);
    expect(error).toMatchObject({ name: "SyntaxError", ...saying("ERR_SYNTAX", fragment) });
  });

  test("a Markdown fence, which happens to parse, is named", async () => {
    expect((await refusalOf(open({ profile }), "```js\nconsole.log(1)\n```")).message).toContain(
      "Markdown fence",
    );
  });

  test.each([
    [
      "a.js",
      "let a;\r\nlet b = '😀' + ;\r\nlet c;",
      "ERR_SYNTAX",
      "> 2 | let b = '😀' + ;\n    |               ^",
    ],
    ["a.js", "export default class { private x }", "ERR_SYNTAX", "This is TypeScript"],
    ["a.mts", "import fs = require('fs'); fs", "ERR_SYNTAX", "import name from"],
    ["a.txt", "two words", "ERR_SYNTAX", "node:fs"],
    ["a.json", '{\n  "é": x }', "ERR_SYNTAX", "a.json:2:8"],
    ["a.js", Buffer.from("\n'café'", "latin1"), "ERR_INVALID_ENCODING", "a.js:2:5"],
    ["a.js", Buffer.from("1;", "utf16le"), "ERR_INVALID_ENCODING", "without a byte order mark"],
    ["a.js", "[".repeat(200_000), "ERR_NESTED_TOO_DEEPLY", "too deeply"],
    ["a.ts", "[".repeat(200_000), "ERR_NESTED_TOO_DEEPLY", "too deeply"],
    ["a.ts", `${"1+".repeat(200_000)}1`, "ERR_NESTED_TOO_DEEPLY", "too deeply"],
    ["a.ts", "namespace A{f()}".repeat(30_000), "ERR_TYPESCRIPT_EXPANSION", "plain objects"],
    ["a.ts", `let ${"a,".repeat(200_000)}a`, "ERR_TOO_MANY_NAMES", "too many names"],
    ["ws:a.js", "", "ERR_RESERVED_IMPORT", "reserved"],
  ])("an imported %s that cannot run says why (%#)", async (name, content, code, fragment) => {
    const workspace = await openWith({ [`/workspace/${name}`]: content }, { profile });
    expect(await refusalOf(workspace, `import "./${name}"; export default 1`)).toMatchObject(
      saying(code, fragment),
    );
  });

  test("UTF-16 with a byte order mark is read", async () => {
    const files = { "/workspace/a.js": Buffer.from("\ufeffexport default '😀é'", "utf16le") };
    expect(await returned(await openWith(files, { profile }), "export { default } from './a.js'")).toBe(
      "😀é",
    );
  });

  test("the frame of a long line is clipped", async () => {
    const filler = "é();".repeat(5000);
    const { message } = await refusalOf(open({ profile }), `${filler} let = = 1; ${filler}`);
    expect([message.includes("let = = 1"), message.length < 600]).toEqual([true, true]);
  });

  test("a text whose tree would not fit the run's memory is not parsed", async () => {
    const source = `export default [${"1,".repeat(400_000)}].length`;
    expect(await refusalOf(open({ profile, maxMemoryMb: 8 }), source)).toMatchObject({
      code: "ERR_MEMORY_LIMIT",
    });
    expect(await returned(open({ profile }), source)).toBe(400_000);
  });

  test("depth is that of the shortest route", async () => {
    const files = { "/workspace/a.js": "import './b.js'", "/workspace/b.js": "import 'fs'" };
    const workspace = await openWith(files, { profile, maxImportDepth: 1 });
    expect(await refusalOf(workspace, "import './a.js'; export default 1")).toMatchObject({
      code: "ERR_IMPORT_DEPTH_LIMIT",
    });
    expect(await returned(workspace, "import './a.js'; import './b.js'; export default 1")).toBe(1);
  });
});
