// Real test runners, with no configuration, in a project that has the package installed.
const { copyFileSync, writeFileSync } = require("node:fs");
const { dirname, join } = require("node:path");
const { newProject, node } = require("./process.js");

const REQUIRE = `const workcell = require("workcell"), check = require("./checks.js");`;
const IMPORT = `import { Workspace, WorkerJavaScriptBackend } from "workcell"; import check from "./checks.js";
  const workcell = { Workspace, WorkerJavaScriptBackend };`;
const EXPECT = `test("realm", () => check(workcell, {
  equal: (actual, expected) => expect(actual).toStrictEqual(expected),
  instanceOf: (value, Class) => expect(value).toBeInstanceOf(Class),
}), 40_000);`;

/** Two test files, so that the package loads twice. */
async function runTests(extension, source, args) {
  const { project } = newProject();
  writeFileSync(join(project, "package.json"), "{}");
  copyFileSync(require.resolve("./runners/checks.js"), join(project, "checks.js"));
  for (const name of ["a", "b"]) writeFileSync(join(project, `${name}.test.${extension}`), source);
  const { exit, stdout, stderr } = await node(args, {
    cwd: project,
    env: { NO_COLOR: "1", FORCE_COLOR: undefined },
  });
  if (exit !== 0) throw new Error(`The runner ended with ${exit}:\n${stdout}${stderr}`);
  expect(stdout + stderr).not.toMatch(/open handle|did not exit|failed to exit|prevents|Warning/);
  return stdout + stderr;
}

const JEST = require.resolve("jest/bin/jest");
const VITEST = join(dirname(require.resolve("vitest/package.json")), "vitest.mjs");
const JEST_MODULES = ["--experimental-vm-modules", "--disable-warning=ExperimentalWarning", JEST];

test.concurrent.each([
  ["require", "js", REQUIRE, [JEST]],
  ["require, looking for open handles", "js", REQUIRE, [JEST, "--detectOpenHandles"]],
  ["import, looking for open handles", "mjs", IMPORT, [...JEST_MODULES, "--detectOpenHandles"]],
])("Jest, by %s", async (_, extension, header, args) => {
  expect(await runTests(extension, header + EXPECT, args)).toMatch(/Tests: +2 passed, 2 total/);
});

test.concurrent.each(["forks", "threads", "vmThreads"])("Vitest, with its %s pool", async (pool) => {
  const source = `import { expect, test } from "vitest"; ${IMPORT} ${EXPECT}`;
  expect(await runTests("mjs", source, [VITEST, "run", `--pool=${pool}`])).toMatch(/Tests +2 passed \(2\)/);
});

test.concurrent("node:test", async () => {
  const source = `import assert from "node:assert"; import test from "node:test"; ${IMPORT}
    test("realm", () => check(workcell, {
      equal: assert.deepStrictEqual,
      instanceOf: (value, Class) => assert.ok(value instanceof Class),
    }));`;
  expect(await runTests("mjs", source, ["--test", "--test-reporter=tap"])).toContain("# pass 2\n");
});
