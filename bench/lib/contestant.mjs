// A child process: holds one sandbox, and measures a turn of one row whenever its parent asks.
import { setTimeout as sleep } from "node:timers/promises";
import { ROWS } from "./rows.mjs";
import { SANDBOXES } from "./sandboxes/index.mjs";
import { warmUp } from "./workloads/runs.mjs";

// Lets the last turn and the warm-up finish their work in the background.
const SETTLE_MS = 10;

const [row, name] = process.argv.slice(2);
const { measure, size } = ROWS[row];
const { load, settings, entry, flags } = SANDBOXES[name];
const driver = await load();
const open = (more) => driver.open({ memoryMb: size === 1 ? 128 : 512, ...settings, ...more });
const sandbox = open();
await warmUp(sandbox);

process.on("message", async ({ scale }) => {
  // A sandbox may have given up its warm isolates while the others had their turns.
  await warmUp(sandbox, { runs: 3, ms: 5 });
  await sleep(SETTLE_MS);
  const scaled = (count) => Math.ceil(count * scale);
  process.send(await measure({ sandbox, open, scaled, size, entry, flags }));
});
process.on("disconnect", () => sandbox.close?.());
process.send([]);
