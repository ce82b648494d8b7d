// Picks the native addon's binary, and loads it.

import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { binaryName, foreignEngine, platformName } from "./addon/runtime.js";

let path: string | undefined;
let loaded: unknown;

/**
 * The native addon, loaded on first use. Each caller names the part of it that it needs.
 * Its objects belong to Node's main realm, so none of them may be handed to the application.
 */
export function addon<Exports>(): Exports {
  loaded ??= load(addonPath());
  return loaded as Exports;
}

export function addonPath(): string {
  path ??= find();
  return path;
}

const failures = (): typeof import("./addon/failures.js") => require("./addon/failures.js");

function find(): string {
  const engine = foreignEngine();
  if (engine) throw failures().unsupportedEngine(engine);
  const directory = prebuildsDirectory();
  const binary = join(directory, platformName(), binaryName());
  if (!existsSync(binary)) throw failures().noBinary(directory);
  return binary;
}

function prebuildsDirectory(): string {
  // An ES module bundle has no `__dirname`. File tracers read this `join`, and so copy the binaries.
  const beside = typeof __dirname === "string" ? join(__dirname, "../../prebuilds") : undefined;
  if (beside && existsSync(join(__dirname, "addon/runtime.js"))) return beside;
  const bundled: typeof import("./addon/bundled.js") = require("./addon/bundled.js");
  return join(bundled.installedPackage(), "prebuilds");
}

function load(binary: string): unknown {
  let exports: { startLogging(filter: string): void };
  try {
    // A bundler would rewrite a plain `require`. The binary itself refuses a V8 that it was not built for.
    exports = createRequire(binary)(binary);
  } catch (cause) {
    throw failures().loadFailed(binary, cause);
  }
  if (process.env.WORKCELL_LOG) exports.startLogging(process.env.WORKCELL_LOG);
  return exports;
}
