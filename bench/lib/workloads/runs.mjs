// Whole runs that do next to nothing.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { footprint } from "../footprint.mjs";
import { CALLER } from "./calls.mjs";
import { timed, times } from "./sampling.mjs";

const WARM_UP = { runs: 300, ms: 300 };
const QUIET_CPU_US = 5000;

async function trivialRun(sandbox, n) {
  assert.equal((await sandbox.run("export default ({ n }) => ({ n: n + 1 });", { n })).n, n + 1);
}

export async function warmUp(sandbox, { runs, ms } = WARM_UP) {
  const until = performance.now() + ms;
  for (let n = 0; n < runs && performance.now() < until; n++) await trivialRun(sandbox, n);
}

export async function latency({ sandbox, scaled }) {
  const samples = [];
  for (let n = 0; n < scaled(25); n++) {
    await sleep(5);
    samples.push((await timed(() => trivialRun(sandbox, n))).ms);
  }
  return samples;
}

export async function throughput({ sandbox, scaled }) {
  const runs = scaled(600);
  let next = 0;
  const lane = async () => {
    while (next < runs) await trivialRun(sandbox, next++);
  };
  const { ms } = await timed(() => Promise.all(times(8, lane)));
  return [(runs * 1000) / ms];
}

/** Starts `count` runs, and resolves to what `observe` gives while they all wait in a host call. */
export async function whileLive(sandbox, count, observe) {
  const waiting = [];
  const allWaiting = new Promise((announce) => {
    sandbox.onCall = (value) =>
      new Promise((reply) => {
        if (waiting.push(() => reply(value)) === count) announce();
      });
  });
  const finished = Promise.all(times(count, () => sandbox.run(CALLER, { calls: 1 })));
  await Promise.race([allWaiting, finished]);
  const observed = await observe();
  for (const release of waiting) release();
  assert.deepEqual(await finished, Array(count).fill(1));
  return observed;
}

async function residentMb() {
  globalThis.gc();
  // Isolates are made and disposed of in the background.
  await sleep(150);
  const { application, helpers } = footprint();
  return application.rssMb + helpers.rssMb;
}

/** A compiler that is still at work in the background holds memory that it will free later. */
async function untilQuiet() {
  for (let tries = 0; tries < 50; tries++) {
    const before = process.cpuUsage();
    await sleep(100);
    if (process.cpuUsage(before).user < QUIET_CPU_US) return;
  }
  throw new Error("The sandbox keeps using the CPU with nothing to do.");
}

export async function memory({ sandbox, scaled }) {
  const count = scaled(100);
  await untilQuiet();
  const before = await residentMb();
  return [((await whileLive(sandbox, count, residentMb)) - before) / count];
}

export function firstRun({ name }) {
  const script = fileURLToPath(new URL("../first-run.cjs", import.meta.url));
  const flags = process.execArgv.filter((flag) => flag !== "--expose-gc");
  const { value, ms } = JSON.parse(execFileSync(process.execPath, [...flags, script, name]));
  assert.equal(value, 42);
  return [ms];
}
