// Builds the JavaScript and the addon. `--dev` skips optimisation; `--js` skips the addon.
import { chmodSync } from "node:fs";
import { parseArgs } from "node:util";
import { buildAddon } from "./lib/addon.mjs";
import { installDependencies, requireTools, run } from "./lib/commands.mjs";
import { writeNotices } from "./lib/notices.mjs";

const { values: flags } = parseArgs({
  options: { dev: { type: "boolean" }, js: { type: "boolean" }, node: { type: "string" } },
});

if (!flags.js) requireTools();
installDependencies();
run("npx", ["tsc"]);
chmodSync(new URL("../dist/host/cli/main.js", import.meta.url), 0o755);
// Imported late, because they need the dependencies installed above.
const { buildDeclarations } = await import("./lib/declarations.mjs");
const { bundleGuest } = await import("./lib/guest.mjs");
const { bundleMcpServer } = await import("./lib/mcp.mjs");
buildDeclarations();
const bundled = (await Promise.all([bundleGuest(), bundleMcpServer()])).flat();
if (!flags.js) {
  buildAddon({ dev: flags.dev, node: flags.node });
  writeNotices(bundled);
}
