// Work inside one run, timed by when the guest's calls reach the host: a clock that every sandbox shares.
import assert from "node:assert/strict";
import { gaps } from "../statistics.mjs";

const FILE_BATCH = 10;

export const CALLER = `
  import { call } from "ws:host";
  export default async ({ calls, size }) => {
    const record = (n) => ({ n, city: "Oslo", open: true });
    let intact = 0;
    for (let n = 0; n < calls; n++) {
      const reply = await call(size === 1 ? record(n) : Array.from({ length: size }, () => record(n)));
      const last = size === 1 ? reply : reply[size - 1];
      if (last.n === n && last.city === "Oslo" && last.open) intact++;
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
  export default async ({ trips, bytes }) => {
    let intact = 0;
    for (let n = 0; n < trips; n++) {
      if (n % ${FILE_BATCH} === 0) await call(null);
      // Each text is different, so none is stored as a duplicate.
      const text = String(n).padEnd(bytes, ".");
      await writeFile("/workspace/note.txt", text);
      if ((await readFile("/workspace/note.txt", "utf8")) === text) intact++;
    }
    await call(null);
    return intact;
  };`;

async function msBetweenCalls(sandbox, source, input, expected) {
  const arrivals = [];
  sandbox.onCall = async (value) => {
    arrivals.push(performance.now());
    return value;
  };
  assert.equal(await sandbox.run(source, input), expected);
  return gaps(arrivals);
}

export async function hostCall({ sandbox, scaled, size }) {
  const calls = scaled(1000);
  return (await msBetweenCalls(sandbox, CALLER, { calls, size }, calls)).map((ms) => ms * 1000);
}

/** The sum has the pauses for collecting and compiling, which a median of single calls leaves out. */
export async function hostCallsInTotal(turn) {
  return [(await hostCall(turn)).reduce((sum, us) => sum + us) / 1000];
}

export function fibonacci({ sandbox, size }) {
  const [n, answer] = size === 1 ? [32, 2_178_309] : [37, 24_157_817];
  return msBetweenCalls(sandbox, FIBONACCI, { n }, answer);
}

export async function guestFile({ sandbox, scaled, size }) {
  const trips = scaled(40) * FILE_BATCH;
  const batches = await msBetweenCalls(sandbox, SCRIBE, { trips, bytes: 1024 * size }, trips);
  return batches.map((ms) => (ms * 1000) / FILE_BATCH);
}
