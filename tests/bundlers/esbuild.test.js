// Applications bundled with esbuild, beside a copy of the package.
const { spawnSync } = require("node:child_process");
const { mkdirSync, renameSync, symlinkSync, writeFileSync } = require("node:fs");
const { dirname, join } = require("node:path");
const { buildSync } = require("esbuild");
const manifest = require("workcell/package.json");
const { newProject } = require("../lifetime/process.js");
const { newStoragePath } = require("../support/application.js");

const ENTRIES = Object.keys(manifest.exports)
  .filter((entry) => entry !== "./package.json")
  .map((entry) => join("workcell", entry));

const SMALL = `import { Workspace } from "workcell"; new Workspace({}); console.log("opened");`;
const WHOLE = `
  import { WorkerJavaScriptBackend, Workspace } from "workcell";
  import { createGitClient } from "workcell/git";
  import { createAITools } from "workcell/tools/ai-sdk";
  ${ENTRIES.map((entry) => `import "${entry}";`).join("\n")}

  async function main(isolation) {
    const backends = [new WorkerJavaScriptBackend({ isolation })];
    const workspace = new Workspace({ backends, git: createGitClient() });
    const run = await workspace.runtime.exec(\`import fs from "node:fs/promises";
      export default async () => (await fs.writeFile("/workspace/note.txt", "hello"), 42);\`);
    const { value } = await run.result();
    const { content } = await createAITools({ workspace }).read.execute({ path: "/workspace/note.txt" }, {});
    await workspace.git.init({ dir: "/workspace" });
    const [{ path }] = await workspace.git.status({ dir: "/workspace" });
    console.log(JSON.stringify({ value, content, path }));
    await workspace.close();
  }
  main(process.argv[2]);`;

const REQUIRE_BANNER = {
  js: 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);',
};

function bundle(contents, options) {
  const { project, installed } = newProject();
  for (const name of [...Object.keys(manifest.dependencies), "ai", "zod"]) {
    symlinkSync(join(__dirname, "../../node_modules", name), join(project, "node_modules", name));
  }
  const outfile = join(project, "out", options.format === "esm" ? "server.mjs" : "server.cjs");
  const stdin = { contents, resolveDir: project };
  expect(buildSync({ stdin, outfile, bundle: true, platform: "node", ...options }).warnings).toEqual([]);
  return { project, installed, outfile };
}

const run = (args, cwd = "/") => spawnSync(process.execPath, args, { cwd, encoding: "utf8" });

test.each([
  ["CommonJS, with no configuration", { format: "cjs" }],
  ["CommonJS, minified", { format: "cjs", minify: true }],
  ["CommonJS, with workcell external", { format: "cjs", external: ["workcell"] }],
  ["an ES module, with workcell external", { format: "esm", external: ["workcell"] }],
  ["an ES module, with a banner that makes require", { format: "esm", banner: REQUIRE_BANNER }],
])("%s runs guests, tools and git in both isolation modes", (_name, options) => {
  const { outfile } = bundle(WHOLE, options);
  for (const isolation of ["thread", "process"]) {
    const { stdout, stderr } = run([outfile, isolation]);
    expect(stderr).toBe("");
    const expected = { value: 42, content: expect.stringContaining("hello"), path: "note.txt" };
    expect(JSON.parse(stdout)).toEqual(expected);
  }
});

test("an ES module with no require says what to add", () => {
  const { stderr } = run([bundle(SMALL, { format: "esm" }).outfile]);
  expect(stderr).toContain("code: 'ERR_BUNDLED'");
  expect(stderr).toMatch(/^Error: workcell was bundled into an ES module.*`external: \["workcell"\]`/m);
});

test("a bundle away from the package says what to add, and takes none from the working directory", () => {
  const { project, outfile } = bundle(SMALL, { format: "cjs" });
  const moved = join(dirname(newStoragePath()), "server.cjs");
  renameSync(outfile, moved);
  const { stderr } = run([moved], project);
  expect(stderr).toContain("code: 'ERR_BUNDLED'");
  expect(stderr).toMatch(/^Error: .*`external: \["workcell"\]`.*`serverExternalPackages: \["workcell"\]`/m);
});

test("a bundle started through a link finds the package", () => {
  const { outfile } = bundle(SMALL, { format: "esm", banner: REQUIRE_BANNER });
  const bin = join(dirname(newStoragePath()), "bin");
  mkdirSync(bin);
  symlinkSync(outfile, join(bin, "server"));
  expect(run([join(bin, "server")])).toMatchObject({ stdout: "opened\n", stderr: "" });
});

test("a bundle refuses the binary of another release", () => {
  const { installed, outfile } = bundle(SMALL, { format: "cjs" });
  writeFileSync(join(installed, "package.json"), JSON.stringify({ ...manifest, version: "99.0.0" }));
  const { stderr } = run([outfile]);
  expect(stderr).toContain("code: 'ERR_BUNDLED'");
  expect(stderr).toContain(`the bundle has version ${manifest.version} and ${installed} has 99.0.0`);
});
