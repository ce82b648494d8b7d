// A child process: measures one row in one sandbox, and sends the samples to its parent.
import { SANDBOXES } from "./sandboxes/index.mjs";
import { WORKLOADS, warmUp } from "./workloads.mjs";

const [row, name, scale] = process.argv.slice(2);
const { open } = await SANDBOXES[name].load();
const sandbox = open();
await warmUp(sandbox);
const samples = await WORKLOADS[row].measure(sandbox, (count) => Math.ceil(count * Number(scale)));
await sandbox.close?.();
process.send(samples, () => process.disconnect());
