const { spawnSync } = require("node:child_process");
const { readFileSync } = require("node:fs");
const { dirname, join } = require("node:path");

const TSC = join(dirname(require.resolve("typescript/package.json")), "bin/tsc");
const declarations = readFileSync(join(__dirname, "../../index.d.ts"), "utf8");

function compile(project) {
  const args = [TSC, "--project", join(__dirname, project)];
  const { status, stdout } = spawnSync(process.execPath, args, { encoding: "utf8" });
  return { status, stdout };
}

test.each(["tsconfig.json", "tsconfig.dom.json"])("ESM and CommonJS consumers compile under %s", (config) => {
  expect(compile(`consumer/${config}`)).toEqual({ status: 0, stdout: "" });
});

test.each(["tsconfig.json", "tsconfig.bundler.json"])(
  "our tools fit the agent libraries under %s",
  (config) => {
    expect(compile(`agents/${config}`)).toEqual({ status: 0, stdout: "" });
  },
);

test("the agent libraries' tools fit the bindings of ws:tools", () => {
  expect(compile("bindings")).toEqual({ status: 0, stdout: "" });
});

test("index.d.ts declares exactly the values that the package exports", () => {
  const declared = [...declarations.matchAll(/^export declare (?:class|const|function) (\w+)/gm)];
  expect([...new Set(declared.map(([, name]) => name))].sort()).toEqual(
    Object.keys(require("workcell")).sort(),
  );
});

test("index.d.ts has no any", () => {
  expect(declarations.replace(/\/\*.*?\*\//gs, "").match(/^.*\bany\b.*$/gm)).toBeNull();
});

test("each exported value has a doc comment", () => {
  expect(declarations.match(/(?<!\*\/\n)^export declare (?:class|const|function) .*/gm)).toBeNull();
});
