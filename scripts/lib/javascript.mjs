import { chmodSync } from "node:fs";
import { join } from "node:path";
import { installDependencies, ROOT, run } from "./commands.mjs";

// Both steps give the paths of the files that went into a bundle.
// They import late, because what they import needs the installed dependencies.

/** Comes before the addon, which embeds this code. */
export async function buildGuest() {
  installDependencies();
  const { bundleGuest } = await import("./guest.mjs");
  return await bundleGuest();
}

/** Builds `dist` and the types. Comes after the addon, whose declarations it is checked against. */
export async function buildHost() {
  run("npx", ["tsc"]);
  chmodSync(join(ROOT, "dist/host/cli/main.js"), 0o755);
  const { buildDeclarations } = await import("./declarations.mjs");
  const { bundleMcpServer } = await import("./mcp.mjs");
  const { bundleGit } = await import("./git.mjs");
  const { joinCore } = await import("./core.mjs");
  buildDeclarations();
  joinCore();
  return [...(await bundleGit()), ...(await bundleMcpServer())];
}
