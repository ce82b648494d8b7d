// A child process: holds one sandbox, and measures a turn of one row whenever its parent asks.
import { setTimeout as sleep } from "node:timers/promises";
import { rowNamed } from "./rows.mjs";
import { SANDBOXES } from "./sandboxes/index.mjs";
import { warmUp } from "./workloads/runs.mjs";

// Lets the last turn and the warm-up finish their work in the background.
const SETTLE_MS = 10;

const [row, name] = process.argv.slice(2);
const { measure, options, isCold } = rowNamed(row);
const { load, settings } = SANDBOXES[name];
const driver = isCold ? undefined : await load();
const open = (more) => driver.open({ ...options, ...settings, ...more });
const sandbox = driver && open();
if (sandbox) await warmUp(sandbox);

process.on("message", async ({ turn, scale }) => {
  // A sandbox may have given up its warm isolates while the others had their turns.
  if (sandbox) await warmUp(sandbox, { runs: 3, ms: 5 });
  await sleep(SETTLE_MS);
  process.send(await measure({ name, sandbox, open, turn, scaled: (count) => Math.ceil(count * scale) }));
});
process.on("disconnect", async () => {
  await sandbox?.close?.();
  if (driver?.lingers) process.exit();
});
process.send([]);
