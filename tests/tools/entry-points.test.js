// What each entry point loads and needs, in applications that have only some of the optional peers.
const { spawnSync } = require("node:child_process");
const { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync } = require("node:fs");
const { dirname, join } = require("node:path");
const { buildSync } = require("esbuild");
const { dependencies, exports: subpaths } = require("workcell/package.json");
const { newStoragePath } = require("../support/application.js");

const ROOT = join(__dirname, "../..");
const AI_ENTRIES = ["workcell/tools", "workcell/tools/ai-sdk"];
const OTHER_ENTRIES = ["workcell/tools/pi-ai", "workcell/tools/tanstack-ai", "workcell/tools/core"];

/** An application whose `peers` map an installed name to one of our own packages. */
function applicationWith(peers) {
  const directory = dirname(newStoragePath());
  // A copy, since Node would follow a link back to our own node_modules.
  for (const name of ["package.json", "dist/host", "dist/shared"]) {
    cpSync(join(ROOT, name), join(directory, "node_modules/workcell", name), { recursive: true });
  }
  for (const [name, source] of [
    ...Object.keys(dependencies).map((name) => [name, name]),
    ...Object.entries(peers),
  ]) {
    const link = join(directory, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(ROOT, "node_modules", source), link);
  }
  return directory;
}

function evaluate(cwd, ...args) {
  const { stdout, stderr } = spawnSync(process.execPath, args, { cwd, encoding: "utf8" });
  expect(stderr).toBe("");
  return JSON.parse(stdout);
}

/** For each entry, `"loads"` or its error. */
function outcomes(directory, entries) {
  const script = `JSON.stringify(${JSON.stringify(entries)}.map((entry) => {
    try { require(entry); return "loads"; } catch (error) { return error.code + ": " + error.message; }
  }))`;
  return evaluate(directory, "--print", script);
}

const missing = (name) => expect.stringMatching(`^ERR_MISSING_PEER: .*"${name}".*npm install ${name}`);

test("the entry points export only what is documented", () => {
  const builders = ["Delete", "Edit", "Exec", "Find", "Grep", "List", "Publish", "Read", "Write"].map(
    (name) => `create${name}Tool`,
  );
  expect([...AI_ENTRIES, ...OTHER_ENTRIES].map((entry) => Object.keys(require(entry)).sort())).toEqual([
    ["WorkspaceFileStore", ...builders],
    ["createAITools", ...builders, "forAISDKTools"],
    ["createPiTools", "forPiTools"],
    ["createTanStackTools"],
    ["defineExec"],
  ]);
});

test("without zod, workcell loads and the tools name it", () => {
  const entries = [...AI_ENTRIES, ...OTHER_ENTRIES];
  expect(outcomes(applicationWith({ ai: "ai" }), ["workcell", ...entries])).toEqual([
    "loads",
    ...entries.map(() => missing("zod")),
  ]);
});

test("without ai, only its own entry points fail, and name it", () => {
  expect(outcomes(applicationWith({ zod: "zod" }), [...AI_ENTRIES, ...OTHER_ENTRIES])).toEqual([
    ...AI_ENTRIES.map(() => missing("ai")),
    ...OTHER_ENTRIES.map(() => "loads"),
  ]);
});

describe("the cluster and the shell", () => {
  const OPTIONAL = {
    "workcell/cluster": "/host/cluster/",
    "workcell/backends/worker-shell": "/host/backends/shell/",
  };
  let directory;

  beforeAll(() => {
    directory = applicationWith({ ai: "ai", zod: "zod" });
    symlinkSync(join(ROOT, "prebuilds"), join(directory, "node_modules/workcell/prebuilds"));
  });

  test.each(Object.entries(OPTIONAL))(
    "without pg, all else works and loads nothing of %s",
    (entry, folder) => {
      const others = Object.keys(subpaths)
        .map((path) => `workcell${path.slice(1)}`)
        .filter((other) => other !== entry);
      const script = `(async () => {
      for (const other of ${JSON.stringify(others)}) require(other);
      const { Workspace, WorkerJavaScriptBackend } = require("workcell");
      const git = require("workcell/git").createGitClient();
      const workspace = new Workspace({ backends: [new WorkerJavaScriptBackend()], git });
      const { value } = await (await workspace.runtime.exec("export default 6 * 7;")).result();
      await workspace.git.init();
      await workspace.close();
      const loaded = () => Object.keys(require.cache).filter((file) => file.includes("${folder}"));
      const before = loaded();
      require("${entry}");
      console.log(JSON.stringify({ value, before, isLoadedOnDemand: loaded().length > 0 }));
    })();`;
      expect(evaluate(directory, "--eval", script)).toEqual({
        value: 42,
        before: [],
        isLoadedOnDemand: true,
      });
    },
  );

  test("without pg, createCluster names it", () => {
    const script = `require("workcell/cluster").createCluster({ postgres: "unused" })
      .catch((error) => console.log(JSON.stringify(error.code + ": " + error.message)));`;
    expect(evaluate(directory, "--eval", script)).toEqual(missing("pg"));
  });
});

test.each([["workcell", []], ...[...AI_ENTRIES, ...OTHER_ENTRIES].map((entry) => [entry, ["zod"]])])(
  "%s runs the code of these peers only: %j",
  (entry, expected) => {
    const loaded = evaluate(
      ROOT,
      "--print",
      `require("${entry}"); JSON.stringify(Object.keys(require.cache))`,
    );
    const peer = /node_modules\/(zod|ai|@ai-sdk|@tanstack|@earendil-works)\/.*js$/;
    expect([...new Set(loaded.flatMap((file) => peer.exec(file)?.[1] ?? []))]).toEqual(expected);
  },
);

test.each([...AI_ENTRIES, ...OTHER_ENTRIES])("%s gives import the names that it gives require", (entry) => {
  const script = `import * as all from "${entry}"; console.log(JSON.stringify(Object.keys(all)));`;
  const imported = evaluate(ROOT, "--input-type=module", "--eval", script);
  expect(imported).toEqual(expect.arrayContaining(Object.keys(require(entry))));
});

test.each([
  ["ai", "file"],
  ["ai-v6", "image-data"],
])("a bundle made with %s runs without node_modules, and attaches a %s part", (ai, part) => {
  const directory = applicationWith({ ai, zod: "zod" });
  const contents = `
    import { createAITools } from "workcell/tools/ai-sdk";
    const output = { kind: "image", path: "/a.png", name: "a.png", mediaType: "image/png", sizeBytes: 1, data: "AA==" };
    const { read } = createAITools({ workspace: { fs: {} } });
    console.log(JSON.stringify(read.toModelOutput({ input: { path: "/a.png" }, output }).value[1].type));`;
  const outfile = join(directory, "bundle.js");
  const options = { stdin: { contents, resolveDir: directory }, bundle: true, platform: "node", outfile };
  expect(buildSync(options).warnings).toEqual([]);
  rmSync(join(directory, "node_modules"), { recursive: true });
  expect(evaluate(directory, outfile)).toBe(part);
});

// `require.cache` cannot show these, since the build joins them into one file.
test("the files that always load hold no optional feature, and each is loaded once", () => {
  const core = readFileSync(join(ROOT, "dist/host/native/core.js"), "utf8");
  const parts = Array.from(core.matchAll(/^"(.+)": \(function/gm), ([, name]) => name);
  const basics = /^(shared|host\/(base|native|workspace|backends\/javascript))\//;
  expect(parts.filter((name) => !basics.test(name))).toEqual([
    "host/artifacts/member.js",
    "host/tools/store.js",
  ]);
  const { WorkerJavaScriptBackend } = require("workcell");
  expect(require("workcell/backends/worker-javascript").WorkerJavaScriptBackend).toBe(
    WorkerJavaScriptBackend,
  );
});
