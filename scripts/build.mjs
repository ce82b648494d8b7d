// Builds the JavaScript and the addon. `--dev` skips optimisation; `--js` skips the addon.
import { parseArgs } from "node:util";
import { installDependencies, requireTools, run } from "./lib/commands.mjs";

const { values: flags } = parseArgs({
  options: { dev: { type: "boolean" }, js: { type: "boolean" }, node: { type: "string" } },
});

if (!flags.js) requireTools();
installDependencies();
run("npx", ["tsc"]);
// Imported late, because it needs one of the dependencies installed above.
const { buildDeclarations } = await import("./lib/declarations.mjs");
buildDeclarations();
if (!flags.js) {
  // Imported late, because the bundler is one of the dependencies installed above.
  const { buildAddon } = await import("./lib/addon.mjs");
  await buildAddon({ dev: flags.dev, node: flags.node });
}
