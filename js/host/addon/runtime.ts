// What this process is, as far as it decides which binary fits.

import { existsSync } from "node:fs";

const OTHER_RUNTIMES = { electron: "Electron", bun: "Bun", deno: "Deno", nw: "NW.js" };

/** These report one of Node's ABI numbers, or may, but lay their objects out differently or have no V8. */
export function foreignEngine(): string | undefined {
  for (const [key, name] of Object.entries(OTHER_RUNTIMES)) {
    if (process.versions[key]) return `${name} ${process.versions[key]}`;
  }
  const build: Record<string, unknown> = process.config.variables;
  return build.v8_enable_pointer_compression ? "a Node built with pointer compression" : undefined;
}

export function binaryName(): string {
  return `workcell.abi${process.versions.modules}.node`;
}

/** The directory of `prebuilds` that has this system's binaries. */
export function platformName(): string {
  return `${process.platform}-${process.arch}${usesMusl() ? "-musl" : ""}`;
}

function usesMusl(): boolean {
  const machine = process.arch === "x64" ? "x86_64" : "aarch64";
  // A glibc system can have musl installed too. The report tells, but takes milliseconds.
  return existsSync(`/lib/ld-musl-${machine}.so.1`) && glibcVersion() === undefined;
}

export function glibcVersion(): string | undefined {
  const report = process.report as NodeJS.ProcessReport & { excludeNetwork?: boolean };
  const { excludeNetwork = false } = report;
  // Otherwise the report looks up the name of every open socket's peer.
  report.excludeNetwork = true;
  const { header } = report.getReport() as { header: { glibcVersionRuntime?: string } };
  report.excludeNetwork = excludeNetwork;
  return header.glibcVersionRuntime;
}
