// Packs the last build, and checks how the package and its types resolve for an application.
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { MANIFEST, ROOT, run } from "./lib/commands.mjs";
import { pack } from "./lib/pack.mjs";

// Installed here and not with the project, where a second TypeScript would take the name `tsc`.
const CHECKERS = ["publint@0.3.25", "@arethetypeswrong/cli@0.18.5", "typescript@5.4.5"];
const PEERS = ["zod", "@types/node"].map((name) => `${name}@${MANIFEST.devDependencies[name]}`);
const RESOLUTIONS = {
  node16: { module: "node16", include: ["*.mts", "*.cts"] },
  bundler: { module: "esnext", include: ["import.mts", "entry-points.cts"] },
  node10: { module: "commonjs", include: ["*.cts"] },
};

const project = mkdtempSync(join(tmpdir(), "workcell-package-"));
process.on("exit", () => rmSync(project, { recursive: true }));
const runInstalled = (name, args) => run(join(project, "node_modules/.bin", name), args, { cwd: project });

const tarball = pack(project);
writeFileSync(join(project, "package.json"), '{ "private": true }\n');
const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline", "--loglevel=error"];
run("npm", ["install", ...flags, tarball, ...CHECKERS, ...PEERS], { cwd: project });

runInstalled("publint", ["run", tarball, "--strict"]);
runInstalled("attw", [tarball, "--no-definitely-typed", "--format", "table-flipped", "--no-color"]);

cpSync(join(ROOT, "tests/types/consumer"), project, { recursive: true });
for (const [moduleResolution, { module, include }] of Object.entries(RESOLUTIONS)) {
  const compilerOptions = { module, moduleResolution, esModuleInterop: true };
  const config = { extends: "./tsconfig.json", compilerOptions, include };
  writeFileSync(join(project, "checked.json"), JSON.stringify(config));
  runInstalled("tsc", ["--project", "checked.json"]);
  console.log(`TypeScript 5 accepts the types, with ${moduleResolution} resolution.`);
}
