const { execFileSync } = require("node:child_process");
const { join, posix } = require("node:path");
const manifest = require("workcell/package.json");

const subpaths = Object.keys(manifest.exports).filter((path) => manifest.exports[path].types);
const entries = subpaths.map((path) => posix.join("workcell", path));

test("the main entry point exports what is documented", () => {
  expect(Object.keys(require("workcell")).sort()).toEqual([
    "R2Bucket",
    "WORKSPACE_ROOT",
    "WorkerBundle",
    "WorkerJavaScriptBackend",
    "Workspace",
    "WorkspaceFileStore",
    "defineFunction",
    "noopObserver",
    "sh",
    "shellQuote",
    "unsafeToRepeat",
  ]);
});

test("import gives each export by name, and the very value that require gives", () => {
  const script = `
    import { createRequire } from "node:module";
    const require = createRequire(process.cwd() + "/");
    const shared = {};
    for (const entry of ${JSON.stringify(entries)}) {
      const imported = await import(entry);
      shared[entry] = Object.keys(require(entry)).filter((name) => imported[name] === require(entry)[name]);
    }
    console.log(JSON.stringify(shared));`;
  const args = ["--input-type=module", "--eval", script];
  const shared = JSON.parse(execFileSync(process.execPath, args, { cwd: join(__dirname, "../..") }));
  expect(shared).toEqual(Object.fromEntries(entries.map((entry) => [entry, Object.keys(require(entry))])));
});

test.each([
  ["WorkerJavaScriptBackend", "workcell/backends/worker-javascript"],
  ["WorkspaceFileStore", "workcell/tools"],
])("%s is one class in workcell and in %s", (name, entry) => {
  expect(require(entry)[name]).toBe(require("workcell")[name]);
});

test("typesVersions leads older module resolution to the same declarations as exports", () => {
  const expected = subpaths.slice(1).map((path) => [path.slice(2), [manifest.exports[path].types]]);
  expect(manifest.typesVersions["*"]).toEqual(Object.fromEntries(expected));
});
