// Builds the JavaScript and the addon. `--dev` skips optimisation; `--js` skips the addon.
import { parseArgs } from "node:util";
import { buildAddon } from "./lib/addon.mjs";
import { requireTools } from "./lib/commands.mjs";
import { buildJavaScript } from "./lib/javascript.mjs";
import { writeNotices } from "./lib/notices.mjs";

const { values: flags } = parseArgs({
  options: { dev: { type: "boolean" }, js: { type: "boolean" }, node: { type: "string" } },
});

if (!flags.js) requireTools();
const bundled = await buildJavaScript();
if (!flags.js) {
  buildAddon({ dev: flags.dev, node: flags.node });
  writeNotices(bundled);
}
