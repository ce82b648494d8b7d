import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { MANIFEST, ROOT, run } from "./commands.mjs";

/** Packs what has been built into a tarball in `destination`, and returns its path. */
export function pack(destination) {
  const staged = mkdtempSync(join(tmpdir(), "workcell-pack-"));
  for (const name of [...MANIFEST.files, "README.md", "LICENSE"]) {
    cpSync(join(ROOT, name), join(staged, name), { recursive: true });
  }
  // npm takes a tarball's `prepare` for an install script, and asks the user to approve it.
  const shipped = { ...MANIFEST, scripts: undefined, devDependencies: undefined };
  writeFileSync(join(staged, "package.json"), `${JSON.stringify(shipped, null, 2)}\n`);
  run("npm", ["pack", "--pack-destination", destination, "--loglevel=error"], { cwd: staged });
  rmSync(staged, { recursive: true });
  return join(destination, `${MANIFEST.name}-${MANIFEST.version}.tgz`);
}
