import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, realpathSync, renameSync } from "node:fs";
import { join, resolve } from "node:path";
import { fail, ROOT, run } from "./commands.mjs";

export const TARGET = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target");

/** The headers that lie beside the `node` binary. The addon uses that Node's V8, so no others will do. */
export function headersOf(node) {
  const headers = resolve(realpathSync(node), "../../include/node");
  if (existsSync(join(headers, "v8.h"))) return headers;
  return fail(
    `Node's headers are missing (${headers}). Use a build from https://nodejs.org, which has them, ` +
      "or install your distribution's package (libnode-dev on Debian and Ubuntu).",
  );
}

/** Builds the addon for the given `node` binary, and puts it where that Node's loader looks. */
export function buildAddon({ dev = false, node = process.execPath } = {}) {
  const env = { ...process.env, WORKCELL_NODE_INCLUDE: headersOf(node) };
  // Naming examples brings in the features of dev-dependencies, so that `cargo test` reuses this build.
  const targets = dev ? ["--package", "workcell-addon"] : ["--release", "--workspace", "--lib", "--examples"];
  run("cargo", ["build", ...targets], { env });

  const library = `libworkcell_addon.${process.platform === "darwin" ? "dylib" : "so"}`;
  const built = join(TARGET, dev ? "debug" : "release", library);
  const abi = execFileSync(node, ["-p", "process.versions.modules"], { encoding: "utf8" }).trim();
  const directory = join(ROOT, "prebuilds", `${process.platform}-${process.arch}`);
  const binary = join(directory, `workcell.abi${abi}.node`);
  mkdirSync(directory, { recursive: true });
  // Renamed into place, because writing over a loaded library crashes the process that loaded it.
  copyFileSync(built, `${binary}.new`);
  renameSync(`${binary}.new`, binary);
}
