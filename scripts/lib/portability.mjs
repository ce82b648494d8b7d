// Checks that a binary depends on nothing about the machine that built it.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { buildPaths } from "./addon.mjs";
import { fail, ROOT } from "./commands.mjs";
import { OLDEST_GLIBC } from "./toolchain.mjs";

/** What a system with that glibc has. The addon may need no other versioned library, such as libstdc++. */
const NEWEST_ALLOWED = { GLIBC: OLDEST_GLIBC, GCC: "7.0.0" };

const compareVersions = new Intl.Collator("en", { numeric: true }).compare;

export function checkNamesNoBuildPath(binary) {
  const bytes = readFileSync(binary);
  for (const [path] of buildPaths()) {
    // The checkout may be at a path that is in the addon anyway, such as /workspace.
    const start = bytes.indexOf(path === resolve(ROOT) ? `${path}/native/` : `${path}/`);
    if (start === -1) continue;
    fail(
      `${binary} names a path of this machine: ${JSON.stringify(bytes.toString("latin1", start, start + 120))}`,
    );
  }
}

export function checkSymbolVersions(binary, toolchain) {
  const listing = execFileSync(toolchain.readelf, ["--version-info", binary], {
    encoding: "utf8",
    env: { LC_ALL: "C" },
  });
  const needed = [...listing.matchAll(/Name: ([A-Z]+)_(\S+)/g)];
  if (needed.length === 0) fail(`Could not read the symbol versions of ${binary}.`);
  const tooNew = needed
    .filter(([, library, version]) => compareVersions(version, NEWEST_ALLOWED[library] ?? "0") > 0)
    .map(([, library, version]) => `${library}_${version}`);
  if (tooNew.length > 0) {
    fail(`${binary} needs ${tooNew.join(", ")}, but may need only glibc ${OLDEST_GLIBC} and its libgcc.`);
  }
}
