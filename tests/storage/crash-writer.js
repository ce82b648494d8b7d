// Writes in every lane until it is killed, and prints "<lane> <step>" once each step has resolved.
const { writeSync } = require("node:fs");
const { Workspace, WorkerJavaScriptBackend } = require("workcell");
const { GUEST_LANES, HOST_LANES, LANES, TREE_LANES, textOf, writePair } = require("./crash-lanes.js");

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
  const workspace = new Workspace({ storage, durability, backends: [backend] });
  const { fs, runtime } = workspace;
  const run = async (source, name, input, options) => {
    const { error } = await (
      await runtime.exec(source, { id: `${round}-${name}`, input, ...options })
    ).result();
    if (error) throw new Error(error.message);
  };
  for (const lane of Object.keys(LANES)) await fs.mkdir(directoryOf(lane), { recursive: true });
  const pairs = [];
  for (const n of [2, 1]) {
    await writePair(fs, directoryOf("restoring"), n);
    pairs.unshift((await workspace.checkpoints.create()).id);
  }
  acknowledge("prepared", 1);
  await Promise.all([
    ...Object.entries(TREE_LANES).map(([lane, { step }]) =>
      repeat(lane, (n) => step({ workspace, run, pairs }, directoryOf(lane), n)),
    ),
    ...Object.entries(HOST_LANES).map(([lane, { step }]) =>
      repeat(lane, (n) => step(fs, directoryOf(lane), n)),
    ),
    ...Object.keys(GUEST_LANES).map((lane) => run(guestOf(lane), lane, directoryOf(lane))),
    repeat("runs", (n) => run("export default (n) => (console.log(n), n)", n, n)),
  ]);
}

write();
