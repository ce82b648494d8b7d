const { failureOf, refusalOf, saying } = require("../support/failures.js");
const { evaluate, main, open, openWith, returned, run } = require("../support/guest.js");

describe("TypeScript", () => {
  test("works in the entry and in .ts and .mts files, unchecked", async () => {
    const workspace = await openWith({
      "/workspace/a.ts": "export enum Size { Small = 1, Large } export interface Shape { size: Size }",
      "/workspace/b.mts": "export class Box { constructor(readonly side: number) {} }",
    });
    const source = `import { Size, Shape } from "./a.ts";
      import type { Missing } from "not-configured";
      import { Box } from "./b.mts";
      const wrong: string = 7;
      export default (): Shape[] => [{ size: Size.Large } satisfies Shape, new Box(3).side, wrong];`;
    expect(await returned(workspace, source)).toEqual([{ size: 2 }, 3, 7]);
  });

  test("is not accepted in a .js file", async () => {
    const workspace = await openWith({ "/workspace/a.js": "export default 1 as number" });
    expect(await refusalOf(workspace, `export { default } from "./a.js"`)).toMatchObject({
      name: "SyntaxError",
    });
  });

  test("loses to JavaScript when the entry parses as both, unless language says otherwise", async () => {
    const source = "const f = (x) => x, T = 1; export default f<T>(5);";
    expect(await returned(open(), source)).toBe(false);
    expect(await returned(open(), source, { language: "ts" })).toBe(5);
  });
});

test("JSON is one module, with or without the attribute", async () => {
  const workspace = await openWith({
    "/workspace/a.json": '\ufeff{\r\n"b": -0, "__proto__": 1, "a": "\\ud800"\r\n}',
  });
  const imports = `import a from "./a.json"; import b from "/workspace/a.json" with { type: "json" };`;
  const body = `const c = await import("./a.json", { with: { type: "json" } });
    return [a === b, a === c.default, Object.entries(a)];`;
  const entries = [
    ["b", -0],
    ["__proto__", 1],
    ["a", "\ud800"],
  ];
  expect(await returned(workspace, main(body, imports))).toEqual([true, true, entries]);
});

test.each(["job.js", "job.ts", "job"])(
  "a BOM, #! and CRLF change nothing in the entry or in %s",
  async (name) => {
    const dressed = (text) => `\ufeff#!/usr/bin/env node\r\n${text}\r\n`;
    const workspace = await openWith({ [`/workspace/${name}`]: dressed("export default `a\r\nb`;") });
    expect(await returned(workspace, dressed(`export { default } from "./${name}";`))).toBe("a\nb");
  },
);

test("an absolute specifier starts at the top of the tree, and a relative one at cwd", async () => {
  const workspace = await openWith({ "/workspace/a.js": "export default {}" });
  const source = `import a from "/workspace/a.js"; import b from "../../a.js"; export default a === b;`;
  expect(await returned(workspace, source, { cwd: "not/there" })).toBe(true);
  expect(await workspace.fs.readdir("/workspace")).toHaveLength(1);
  expect(await refusalOf(workspace, `export { default } from "/a.js"`)).toMatchObject({
    code: "ERR_MODULE_NOT_FOUND",
  });
});

test.each([
  [`import a from "./common.js"`, "./common.js", "export default"],
  [`import { a } from "./a.json"`, "./a.json", "import data from"],
  [`import a from "ws:host"`, "ws:host", "import * as"],
])("%s fails with the form that works", async (statement, ...fragments) => {
  const files = { "/workspace/common.js": "module.exports = 1", "/workspace/a.json": '{ "a": 1 }' };
  const workspace = await openWith(files, { profile: "workers", modules: { "ws:host": { a() {} } } });
  expect(await failureOf(workspace, main("", `${statement};`))).toMatchObject(
    saying("ERR_LINK", ...fragments),
  );
});

test("under the workers profile, files are read once, at exec", async () => {
  const workspace = await openWith({ "/workspace/a.js": `export default "old"` }, { profile: "workers" });
  const body = `await fs.writeFile("a.js", 'export default "new"'); return (await import("./a.js")).default;`;
  expect(await returned(workspace, main(body))).toBe("old");
  expect(await returned(workspace, main(body))).toBe("new");
});

test("fs and process are there with Node modules off, with or without node:", async () => {
  const imports = `import a from "fs/promises"; import b from "fs"; import c from "process"; import d from "node:process";`;
  const body = "return [a === fs, b.promises === fs, c === d, c === process];";
  expect(await evaluate(body, imports, { compatibilityFlags: [] })).toEqual([true, true, true, true]);
});

describe("a source module", () => {
  test("may have a scope or a subpath, and does not count toward maxSourceBytes", async () => {
    const modules = {
      "@scope/a": `export { default } from "b/sub"; // ${"x".repeat(999)}`,
      "b/sub": "export default 2",
    };
    expect(await returned(open({ modules, maxSourceBytes: 50 }), `export { default } from "@scope/a"`)).toBe(
      2,
    );
  });

  test("that is broken costs nothing to a run that does not reach it", async () => {
    expect(await evaluate("return 1;", "", { modules: { a: "let let", b: `import "ws:none";` } })).toBe(1);
  });

  test("cannot reach a workspace file with a computed import", async () => {
    const modules = { loader: "export default (name) => import(name);" };
    const workspace = await openWith({ "/workspace/a.js": "export default 1" }, { modules });
    for (const input of ["/workspace/a.js", "./a.js"]) {
      const source = main("await load(input);", `import load from "loader"; import "./a.js";`);
      expect(await failureOf(workspace, source, { input })).toMatchObject(
        saying("ERR_MODULE_NOT_CONFIGURED", input),
      );
    }
  });
});

test("console, timers and await work while loading", async () => {
  const source = `console.log("early"); await new Promise((done) => setTimeout(done, 1)); export default 1;`;
  expect(await run(open(), source)).toMatchObject({ stdout: "early\n", value: 1 });
});

test("a file that import() loads inside the function may do I/O at its top level", async () => {
  const late = `import fs from "node:fs/promises"; export default await fs.readdir(".");`;
  const workspace = await openWith({ "/workspace/late.js": late });
  expect(await returned(workspace, main(`return (await import("./late.js")).default;`))).toEqual(["late.js"]);
});

test("long modules with the same text each keep their own name", async () => {
  const twin = `export const load = () => import("./own.js"); export const stack = new Error().stack;
    // ${"x".repeat(5000)}`;
  const workspace = await openWith({
    "/workspace/a/twin.js": twin,
    "/workspace/a/own.js": `export default "a"`,
    "/workspace/b/twin.js": twin,
    "/workspace/b/own.js": `export default "b"`,
  });
  // Compiled code is kept some time after its run has ended, so this takes a few rounds.
  for (const directory of "aaabab") {
    const source = main(
      "return [(await load()).default, stack];",
      `import { load, stack } from "./${directory}/twin.js";`,
    );
    expect(await returned(workspace, source)).toEqual([
      directory,
      expect.stringContaining(`/${directory}/twin.js`),
    ]);
  }
});

test("a module can be imported under thousands of spellings", async () => {
  const workspace = await openWith({ "/workspace/a.js": "export default 1" });
  const imports = Array.from({ length: 5000 }, (_, index) => `import "./${index}/../a.js";`).join("");
  expect(await returned(workspace, `${imports} export { default } from "./a.js";`)).toBe(1);
});
