// Installs workcell into empty projects outside the checkout, and uses it there.
// Each argument is `tarball` (the last build, packed), `git` (the last commit) or the path of a tarball.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import {
  checkCommandLine,
  checkJest,
  checkMcpServer,
  checkReadmeExample,
  install,
} from "./lib/application.mjs";
import { fail, ROOT, run } from "./lib/commands.mjs";
import { pack } from "./lib/pack.mjs";

function installArguments(source, project) {
  if (source === "git") {
    const commit = execFileSync("git", ["rev-parse", "HEAD"], { cwd: ROOT, encoding: "utf8" }).trim();
    // With `--ignore-scripts`, npm 11 would skip `prepare` and install a package with no code.
    return [`git+${pathToFileURL(resolve(ROOT))}#${commit}`];
  }
  if (source === "tarball") {
    run(process.execPath, ["scripts/prepare.mjs"]);
    return ["--ignore-scripts", pack(project)];
  }
  return ["--ignore-scripts", resolve(source)];
}

async function check(source) {
  const project = mkdtempSync(join(tmpdir(), "workcell-install-"));
  console.log(`\n== Installing from ${source} in ${project}, which is kept if a check fails`);
  writeFileSync(join(project, "package.json"), '{ "private": true }\n');
  install(project, installArguments(source, project));
  for (const isolation of ["thread", "process"]) {
    checkReadmeExample(project, isolation);
    checkCommandLine(project, isolation);
    await checkMcpServer(project, isolation);
    console.log(`The example, the command line and the MCP server work in ${isolation} isolation.`);
  }
  // Last, so that Jest's packages cannot stand in for a dependency that workcell does not declare.
  checkJest(project);
  rmSync(project, { recursive: true });
}

const HALVES = ["tarball", "git"];
const sources = process.argv.length > 2 ? process.argv.slice(2) : HALVES;
const unknown = sources.find((source) => !HALVES.includes(source) && !existsSync(source));
if (unknown) fail(`"${unknown}" is not "tarball", "git" or the path of a tarball.`);
for (const source of sources) await check(source);
