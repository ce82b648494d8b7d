// Work inside one run. Where a rival has no clock, it is timed by when the guest's calls reach the host.
import assert from "node:assert/strict";
import { gaps } from "../statistics.mjs";

export const CALLER = `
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
    for (let calls = 0; calls < 3; calls++) await call(null);
    const answer = fib(n);
    await call(null);
    return answer;
  };`;

/** Runs in the guest. A sample is the mean microseconds of `batch` trips, each of which says whether it was intact. */
async function timeTrips({ batches, batch }, trip) {
  const samples = [];
  for (let n = 0; samples.length < batches; ) {
    const started = performance.now();
    for (const end = n + batch; n < end; n++)
      if (!(await trip(n))) throw new Error(`Trip ${n} came back changed.`);
    samples.push(((performance.now() - started) * 1000) / batch);
  }
  return samples;
}

// Each text is different, so none is stored as a duplicate.
const SCRIBE = `
  import { readFile, writeFile } from "node:fs/promises";
  export default (input) => (${timeTrips})(input, async (n) => {
    const text = String(n).padEnd(1024, ".");
    await writeFile("note.txt", text);
    return (await readFile("note.txt", "utf8")) === text;
  });`;

const WEB_WORKER = {
  echo: "onmessage = ({ data }) => postMessage(data);",
  start: `const worker = new Worker("./echo.mjs");
    worker.onmessage = ({ data }) => answer(data);
    worker.onerror = ({ error }) => answer(Promise.reject(error));`,
};
const NODE_WORKER = {
  echo: `import { parentPort } from "node:worker_threads";
    parentPort.on("message", (data) => parentPort.postMessage(data));`,
  start: `const worker = new (await import("node:worker_threads")).Worker("./echo.mjs");
    worker.on("message", (data) => answer(data));`,
};

async function msBetweenCalls(sandbox, source, input, expected) {
  const arrivals = [];
  sandbox.onCall = async (value) => {
    arrivals.push(performance.now());
    return value;
  };
  assert.equal(await sandbox.run(source, input), expected);
  return gaps(arrivals);
}

export async function hostCall({ sandbox, scaled }) {
  const calls = scaled(1000);
  return (await msBetweenCalls(sandbox, CALLER, { calls }, calls)).map((ms) => ms * 1000);
}

/** The gap before is a call alone, which is taken off. */
export async function fibonacci({ sandbox }) {
  const [, call, callAndFib] = await msBetweenCalls(sandbox, FIBONACCI, { n: 32 }, 2_178_309);
  return [callAndFib - call];
}

export async function guestFile({ sandbox, scaled }) {
  await sandbox.lay([]);
  return sandbox.run(SCRIBE, { batches: scaled(40), batch: 10 });
}

export async function workerTrip({ name, sandbox, scaled }) {
  const { echo, start } = name === "node" ? NODE_WORKER : WEB_WORKER;
  await sandbox.lay([["echo.mjs", echo]]);
  const source = `export default async (input) => {
    let answer;
    ${start}
    const ask = (value) => new Promise((resolve) => ((answer = resolve), worker.postMessage(value)));
    await ask(null);
    const samples = await (${timeTrips})(input, async (n) => (await ask({ n, city: "Oslo" })).n === n);
    await worker.terminate();
    return samples;
  };`;
  return sandbox.run(source, { batches: scaled(30), batch: 100 });
}
