import { chmodSync } from "node:fs";
import { join } from "node:path";
import { installDependencies, ROOT, run } from "./commands.mjs";

/** Builds `dist`, the types and the guest's code. Gives the paths of the files that went into a bundle. */
export async function buildJavaScript() {
  installDependencies();
  run("npx", ["tsc"]);
  chmodSync(join(ROOT, "dist/host/cli/main.js"), 0o755);
  // Imported late, because they need the dependencies installed above.
  const { buildDeclarations } = await import("./declarations.mjs");
  const { bundleGuest } = await import("./guest.mjs");
  const { bundleMcpServer } = await import("./mcp.mjs");
  buildDeclarations();
  return (await Promise.all([bundleGuest(), bundleMcpServer()])).flat();
}
