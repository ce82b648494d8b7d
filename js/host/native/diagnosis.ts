// What to say when there is no addon to load.

import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { type CodedError, codedError, messageOf } from "../base/errors.js";

/** scripts/lib/toolchain.mjs reads this line, and builds a release against that glibc. */
const OLDEST_GLIBC = "2.28";
const NODE_BY_ABI: Record<string, number> = { 115: 20, 127: 22, 137: 24, 147: 26 };
const HOW_TO_BUILD =
  "To build from source, run `npm run build` with this Node in a clone of workcell's repository, then " +
  "`npm install /path/to/clone` in your application. It needs Rust and a C++20 compiler.";

export function unsupportedEngine(engine: string): CodedError {
  return codedError(
    "ERR_UNSUPPORTED_RUNTIME",
    `workcell cannot run in ${engine} (${process.platform} ${process.arch}), because its binaries use the V8 ` +
      "of a standard Node. Run this code in Node from https://nodejs.org, as a child process if need be.",
  );
}

export function noBinary(prebuilds: string, glibc: string | undefined): CodedError {
  return codedError(
    "ERR_ADDON_NOT_FOUND",
    explain("workcell has no binary for this system.", prebuilds, glibc),
  );
}

export function loadFailed(binary: string, cause: unknown, glibc: string | undefined): CodedError {
  const message = explain(
    `workcell could not load ${binary}: ${messageOf(cause)}`,
    dirname(dirname(binary)),
    glibc,
  );
  return Object.assign(codedError("ERR_ADDON_LOAD_FAILED", message), { cause });
}

function explain(problem: string, prebuilds: string, glibc: string | undefined): string {
  return [problem, `Found: ${thisSystem(glibc)}.`, `Supported: ${supported(prebuilds)}.`, HOW_TO_BUILD].join(
    "\n",
  );
}

function thisSystem(glibc: string | undefined): string {
  const { node, modules, v8 } = process.versions;
  const system = `Node ${node} (ABI ${modules}, V8 ${v8}) on ${process.platform} ${process.arch}`;
  if (process.platform !== "linux") return system;
  return `${system} with ${glibc ? `glibc ${glibc}` : "musl"}`;
}

function supported(prebuilds: string): string {
  const entries = existsSync(prebuilds) ? readdirSync(prebuilds, { withFileTypes: true }) : [];
  const platforms = entries
    .filter((entry) => entry.isDirectory())
    .flatMap(({ name }) => {
      const nodes = readdirSync(join(prebuilds, name)).flatMap(nodeOfBinary);
      const libc = /^linux-\w+$/.test(name) ? ` with glibc ${OLDEST_GLIBC} or later` : "";
      return nodes.length > 0 ? `${nodes.join(", ")} on ${name}${libc}` : [];
    });
  return platforms.join("; ") || `nothing, since ${prebuilds} has no binaries`;
}

function nodeOfBinary(file: string): string | [] {
  const abi = /^workcell\.abi(\d+)\.node$/.exec(file)?.[1];
  if (!abi) return [];
  return abi in NODE_BY_ABI ? `Node ${NODE_BY_ABI[abi]}` : `ABI ${abi}`;
}
