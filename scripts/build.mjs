// Builds the JavaScript and the addon. `--dev` skips optimisation; `--js` skips the addon.
import { parseArgs } from "node:util";
import { buildAddon } from "./lib/addon.mjs";
import { requireTools } from "./lib/commands.mjs";
import { buildGuest, buildHost } from "./lib/javascript.mjs";
import { writeNotices } from "./lib/notices.mjs";

const { values: flags } = parseArgs({
  options: { dev: { type: "boolean" }, js: { type: "boolean" }, node: { type: "string" } },
});

if (!flags.js) requireTools();
const guestFiles = await buildGuest();
if (!flags.js) buildAddon({ dev: flags.dev, node: flags.node });
const hostFiles = await buildHost();
if (!flags.js) writeNotices([...guestFiles, ...hostFiles]);
