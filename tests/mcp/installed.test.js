const { spawnSync } = require("node:child_process");
const { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync } = require("node:fs");
const { dirname, join } = require("node:path");
const manifest = require("workcell/package.json");
const { newStoragePath } = require("../support/application");
const { outputOf, startBare } = require("../support/mcp");
const { configFile, published } = require("../support/mcp-config");

const ROOT = join(__dirname, "../..");

/** As pnpm lays it out: the package's own files, beside links to its declared dependencies alone. */
function install() {
  const modules = join(dirname(newStoragePath()), "node_modules");
  const installed = join(modules, "workcell");
  mkdirSync(installed, { recursive: true });
  for (const name of ["package.json", "dist"])
    cpSync(join(ROOT, name), join(installed, name), { recursive: true });
  symlinkSync(join(ROOT, "prebuilds"), join(installed, "prebuilds"));
  for (const name of Object.keys(manifest.dependencies)) {
    mkdirSync(dirname(join(modules, name)), { recursive: true });
    symlinkSync(join(ROOT, "node_modules", name), join(modules, name));
  }
  return installed;
}

test("it serves where neither zod nor the SDK is installed", async () => {
  const options = { cwd: install(), env: { PATH: process.env.PATH } };
  for (const name of ["zod", "@modelcontextprotocol/server", "@modelcontextprotocol/client"]) {
    const { stderr } = spawnSync(process.execPath, ["--eval", `require("${name}")`], options);
    expect(String(stderr)).toContain(`Cannot find module '${name}'`);
  }

  const config = configFile({ mcpServers: { all: published("everything") } });
  const server = await startBare(["--config", config], {
    bin: join(options.cwd, manifest.bin.workcell),
    ...options,
  });
  const path = "/workspace/n.js";
  await server.call("write", { path, content: "export default 1;" });
  expect(
    outputOf(await server.call("edit", { path, edits: [{ oldText: "1", newText: "2" }] })).editsApplied,
  ).toBe(1);
  const command =
    'import n from "./n.js"; import { echo } from "ws:all"; export default () => echo({ message: "" + n });';
  expect(outputOf(await server.call("exec", { command })).result).toBe("Echo: 2");
});

describe.each([
  ["server", "server"],
  ["upstream", "client"],
])("the bundle of %s.js", (name, sdk) => {
  // The bundler heads each inlined file with its path.
  const inlined = (pattern) => [
    ...new Set(readFileSync(join(ROOT, `dist/host/mcp/${name}.js`), "utf8").match(pattern)),
  ];

  test("copies nothing of workcell but the server and the tools", () => {
    expect(inlined(/(?<=^\/\/ js\/host\/)(cli\/)?[^/\n]+/gm).sort()).toEqual(["mcp", "tools"]);
  });

  test("has the licence of each of its packages in the notices", () => {
    const packages = inlined(/(?<=^\/\/ ).*node_modules\/(@[^/]+\/)?[^/]+/gm);
    expect(packages).toEqual(
      expect.arrayContaining(["node_modules/zod", `node_modules/@modelcontextprotocol/${sdk}`]),
    );
    const notices = readFileSync(join(ROOT, "THIRD-PARTY-NOTICES"), "utf8");
    for (const directory of [...packages, "node_modules/content-type"]) {
      const licence = readdirSync(join(ROOT, directory)).find((file) => /^licen[cs]e/i.test(file));
      expect(notices).toContain(readFileSync(join(ROOT, directory, licence), "utf8").trim());
    }
  });
});
