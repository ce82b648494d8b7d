// Writes in every lane until it is killed, and prints "<lane> <step>" once each step has resolved.
const { writeSync } = require("node:fs");
const { Workspace, WorkerJavaScriptBackend } = require("workcell");
const { GUEST_LANES, HOST_LANES, LANES, textOf } = require("./crash-lanes.js");

const [storage, durability, isolation, round] = process.argv.slice(2);

const acknowledge = (lane, step) => void writeSync(1, `${lane} ${step}\n`);
const directoryOf = (lane) => `/workspace/${round}/${lane}`;

async function repeat(lane, step) {
  for (let n = 1; ; n++) {
    await step(n);
    acknowledge(lane, n);
  }
}

const guestOf = (lane) => `import fs from "node:fs/promises";
  import { acknowledge } from "ws:test";
  ${textOf}
  export default async (at) => {
    for (let n = 1; ; n++) {
      await (${GUEST_LANES[lane].step})(fs, at, n);
      await acknowledge("${lane}", n);
    }
  };`;

async function write() {
  const backend = new WorkerJavaScriptBackend({
    isolation,
    maxCapabilityCalls: 1e6,
    maxCapabilityRequestBytes: 2 ** 32,
    maxRetainedExecutions: 1e6,
    modules: { "ws:test": { acknowledge: (args) => acknowledge(...args) } },
  });
  acknowledge("opening", 1);
  const { fs, runtime } = new Workspace({ storage, durability, backends: [backend] });
  const run = async (source, name, input) => {
    const { error } = await (await runtime.exec(source, { id: `${round}-${name}`, input })).result();
    if (error) throw new Error(error.message);
  };
  for (const lane of Object.keys(LANES)) await fs.mkdir(directoryOf(lane), { recursive: true });
  await Promise.all([
    ...Object.entries(HOST_LANES).map(([lane, { step }]) =>
      repeat(lane, (n) => step(fs, directoryOf(lane), n)),
    ),
    ...Object.keys(GUEST_LANES).map((lane) => run(guestOf(lane), lane, directoryOf(lane))),
    repeat("runs", (n) => run("export default (n) => (console.log(n), n)", n, n)),
  ]);
}

write();
