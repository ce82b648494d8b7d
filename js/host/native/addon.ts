// Picks the native addon's binary, and loads it. What only a bundle or a failure needs is loaded on demand.

import { codedError } from "../base/errors.js";

// Ahead of Node's modules, because in an ES module bundle esbuild's own error would name neither us nor a remedy.
try {
  require("node:path");
} catch (cause) {
  const message =
    "workcell was bundled into an ES module, which has no `require`. Leave it out of the bundle: " +
    'add `external: ["workcell"]` to esbuild\'s options.';
  throw Object.assign(codedError("ERR_BUNDLED", message), { cause });
}

import { existsSync } from "node:fs";
import { join } from "node:path";

type Addon = typeof import("./generated.js");

const OTHER_RUNTIMES = { electron: "Electron", bun: "Bun", deno: "Deno", nw: "NW.js" };

const bundled = (): typeof import("./bundled.js") => require("./bundled.js");
const diagnosis = (): typeof import("./diagnosis.js") => require("./diagnosis.js");

let path: string | undefined;
let loaded: Addon | undefined;

/**
 * The native addon, loaded on first use.
 * Its objects belong to Node's main realm, so none of them may be handed to the application.
 */
export function addon(): Addon {
  loaded ??= load(addonPath());
  return loaded;
}

export function addonPath(): string {
  path ??= find();
  return path;
}

function isBundled(): boolean {
  if (typeof __dirname !== "string") return true;
  // Naming the manifest also has file tracers copy it, and a bundle needs it to find the package.
  return !existsSync(join(__dirname, "../../../package.json")) || !existsSync(join(__dirname, "bundled.js"));
}

function find(): string {
  const engine = foreignEngine();
  if (engine) throw diagnosis().unsupportedEngine(engine);
  // File tracers read the second `join`, and so copy the binaries.
  const prebuilds = isBundled()
    ? join(bundled().installedPackage(), "prebuilds")
    : join(__dirname, "../../../prebuilds");
  const binary = join(prebuilds, platformName(), `workcell.abi${process.versions.modules}.node`);
  if (!existsSync(binary)) throw diagnosis().noBinary(prebuilds, glibcVersion());
  return binary;
}

/** The binary itself refuses a V8 that it was not built for. */
function load(binary: string): Addon {
  let exports: Addon;
  try {
    // Bundlers would warn about a plain `require` of a computed name.
    exports = isBundled()
      ? bundled().requireFile(binary)
      : Reflect.get(module, "require").call(module, binary);
  } catch (cause) {
    throw diagnosis().loadFailed(binary, cause, glibcVersion());
  }
  if (process.env.WORKCELL_LOG) exports.startLogging(process.env.WORKCELL_LOG);
  return exports;
}

/** These report one of Node's ABI numbers, or may, but lay their objects out differently or have no V8. */
function foreignEngine(): string | undefined {
  for (const [key, name] of Object.entries(OTHER_RUNTIMES)) {
    if (process.versions[key]) return `${name} ${process.versions[key]}`;
  }
  const build: Record<string, unknown> = process.config.variables;
  return build.v8_enable_pointer_compression ? "a Node built with pointer compression" : undefined;
}

/** The directory of `prebuilds` that has this system's binaries. */
function platformName(): string {
  return `${process.platform}-${process.arch}${usesMusl() ? "-musl" : ""}`;
}

function usesMusl(): boolean {
  const machine = process.arch === "x64" ? "x86_64" : "aarch64";
  // A glibc system can have musl installed too. The report tells, but takes milliseconds.
  return existsSync(`/lib/ld-musl-${machine}.so.1`) && glibcVersion() === undefined;
}

function glibcVersion(): string | undefined {
  if (process.platform !== "linux") return undefined;
  const report = process.report as NodeJS.ProcessReport & { excludeNetwork?: boolean };
  const { excludeNetwork = false } = report;
  // Otherwise the report looks up the name of every open socket's peer.
  report.excludeNetwork = true;
  const { header } = report.getReport() as { header: { glibcVersionRuntime?: string } };
  report.excludeNetwork = excludeNetwork;
  return header.glibcVersionRuntime;
}
