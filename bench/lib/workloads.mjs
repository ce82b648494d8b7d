// The rows. `measure(sandbox, scaled)` gives one round's samples, and throws on a wrong answer.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { gaps } from "./statistics.mjs";

const WARM_UP_RUNS = 50;
const PAUSE_MS = 5;
const LANES = 8;
const LIVE_RUNS = 100;
const FILE_BATCH = 25;

const TRIVIAL = "export default ({ n }) => ({ next: n + 1 });";

const CALLER = `
  import { call } from "ws:host";
  export default async ({ calls }) => {
    let intact = 0;
    for (let n = 0; n < calls; n++) {
      const reply = await call({ n, city: "Oslo", open: true });
      if (reply.n === n && reply.city === "Oslo" && reply.open) intact++;
    }
    return intact;
  };`;

const FIBONACCI = `
  import { call } from "ws:host";
  function fib(n) {
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
  }
  export default async ({ n }) => {
    await call(null);
    const answer = fib(n);
    await call(null);
    return answer;
  };`;

const SCRIBE = `
  import { readFile, writeFile } from "node:fs/promises";
  import { call } from "ws:host";
  export default async ({ trips }) => {
    let intact = 0;
    for (let n = 0; n < trips; n++) {
      if (n % ${FILE_BATCH} === 0) await call(null);
      // Each text is different, so none is stored as a duplicate.
      const text = String(n).padEnd(1024, ".");
      await writeFile("/workspace/note.txt", text);
      if ((await readFile("/workspace/note.txt", "utf8")) === text) intact++;
    }
    await call(null);
    return intact;
  };`;

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

async function runTrivial(sandbox, n) {
  assert.equal((await sandbox.run(TRIVIAL, { n })).next, n + 1);
}

export async function warmUp(sandbox) {
  for (let n = 0; n < WARM_UP_RUNS; n++) await runTrivial(sandbox, n);
}

/** The milliseconds between a guest's host calls. The host's clock is the same for every sandbox. */
async function timeBetweenCalls(sandbox, source, input, expected) {
  const arrivals = [];
  sandbox.onCall = async (value) => {
    arrivals.push(performance.now());
    return value;
  };
  assert.equal(await sandbox.run(source, input), expected);
  return gaps(arrivals);
}

async function latency(sandbox, scaled) {
  const samples = [];
  for (let n = 0; n < scaled(200); n++) {
    await sleep(PAUSE_MS);
    const started = performance.now();
    await runTrivial(sandbox, n);
    samples.push(performance.now() - started);
  }
  return samples;
}

async function throughput(sandbox, scaled) {
  const runs = scaled(2000);
  let next = 0;
  const lane = async () => {
    while (next < runs) await runTrivial(sandbox, next++);
  };
  const started = performance.now();
  await Promise.all(times(LANES, lane));
  return [(runs * 1000) / (performance.now() - started)];
}

async function hostCall(sandbox, scaled) {
  const calls = scaled(4000);
  return (await timeBetweenCalls(sandbox, CALLER, { calls }, calls)).map((ms) => ms * 1000);
}

async function fibonacci(sandbox, scaled) {
  const samples = [];
  for (let n = 0; n < scaled(20); n++) {
    samples.push(...(await timeBetweenCalls(sandbox, FIBONACCI, { n: 32 }, 2_178_309)));
  }
  return samples;
}

async function guestFile(sandbox, scaled) {
  const trips = scaled(80) * FILE_BATCH;
  const batches = await timeBetweenCalls(sandbox, SCRIBE, { trips }, trips);
  return batches.map((ms) => (ms * 1000) / FILE_BATCH);
}

async function residentMb() {
  globalThis.gc();
  // Isolates are made and disposed of in the background.
  await sleep(300);
  return process.memoryUsage.rss() / 2 ** 20;
}

async function memory(sandbox) {
  const before = await residentMb();
  const waiting = [];
  const allWaiting = new Promise((announce) => {
    sandbox.onCall = (value) =>
      new Promise((reply) => {
        if (waiting.push(() => reply(value)) === LIVE_RUNS) announce();
      });
  });
  const finished = Promise.all(times(LIVE_RUNS, () => sandbox.run(CALLER, { calls: 1 })));
  await Promise.race([allWaiting, finished]);
  const during = await residentMb();
  for (const release of waiting) release();
  assert.deepEqual(await finished, Array(LIVE_RUNS).fill(1));
  return [(during - before) / LIVE_RUNS];
}

const ISOLATES = ["workcell", "isolated-vm"];

export const WORKLOADS = {
  trivial: {
    title: `A trivial run, with a ${PAUSE_MS} ms pause between runs`,
    unit: "ms",
    sandboxes: ISOLATES,
    measure: latency,
  },
  throughput: {
    title: `Runs a second, ${LANES} at once`,
    unit: "/s",
    moreIsBetter: true,
    sandboxes: ISOLATES,
    measure: throughput,
  },
  "host-call": { title: "One awaited host call", unit: "µs", sandboxes: ISOLATES, measure: hostCall },
  fib: { title: "fib(32)", unit: "ms", sandboxes: [...ISOLATES, "node"], measure: fibonacci },
  "guest-file": {
    title: `A guest writes and reads back 1 KiB (a sample is the mean of ${FILE_BATCH})`,
    unit: "µs",
    sandboxes: ["workcell"],
    measure: guestFile,
  },
  memory: {
    title: `Memory per live run, ${LIVE_RUNS} at once`,
    unit: "MB",
    sandboxes: ISOLATES,
    measure: memory,
  },
};
