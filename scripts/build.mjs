// Builds the JavaScript, the addon and the shell. `--dev` leaves the addon unoptimised; `--js` builds no Rust.
import { parseArgs } from "node:util";
import { buildAddon, buildShell } from "./lib/addon.mjs";
import { requireTools } from "./lib/commands.mjs";
import { buildGuest, buildHost } from "./lib/javascript.mjs";
import { writeNotices } from "./lib/notices.mjs";

const { values: flags } = parseArgs({
  options: { dev: { type: "boolean" }, js: { type: "boolean" }, node: { type: "string" } },
});

if (!flags.js) requireTools();
const guestFiles = await buildGuest();
if (!flags.js) buildAddon({ dev: flags.dev, node: flags.node });
if (!flags.js) buildShell();
const hostFiles = await buildHost();
if (!flags.js) writeNotices([...guestFiles, ...hostFiles]);
