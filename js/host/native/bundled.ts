// A bundle has workcell's JavaScript but not its binaries, which stay in the installed package.

import { existsSync, readFileSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { codedError } from "../base/errors.js";

const REMEDY =
  'Install workcell where the bundle runs, and leave it out of the bundle: add `external: ["workcell"]` to ' +
  'esbuild\'s options, or `serverExternalPackages: ["workcell"]` to next.config.js.';

/** The directory of the package that was bundled. A binary of another release would not fit this code. */
export function installedPackage(): string {
  const { version } = require("../../../package.json");
  const directory = searchedDirectories()
    .map((modules) => join(modules, "workcell"))
    .find((candidate) => existsSync(join(candidate, "package.json")));
  if (!directory) throw notUsable("no node_modules above the bundle has the package.");
  const installed = JSON.parse(readFileSync(join(directory, "package.json"), "utf8")).version;
  if (installed === version) return directory;
  throw notUsable(`the bundle has version ${version} and ${directory} has ${installed}.`);
}

/** Node's own `require`, which a bundler has replaced. */
export function requireFile<Exports>(path: string): Exports {
  return createRequire(path)(path);
}

/** Where the bundle, or else the main script, would find a package. The working directory may be anyone's. */
function searchedDirectories(): string[] {
  const scripts = [typeof __filename === "string" ? __filename : undefined, process.argv[1]];
  return scripts.flatMap((script) =>
    script && existsSync(script) ? (createRequire(realpathSync(script)).resolve.paths("workcell") ?? []) : [],
  );
}

function notUsable(reason: string): Error {
  return codedError("ERR_BUNDLED", `workcell was bundled and cannot find its binary: ${reason} ${REMEDY}`);
}
