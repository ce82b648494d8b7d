// Whole runs that do next to nothing.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { footprint } from "../footprint.mjs";
import { CALLER } from "./calls.mjs";
import { timed, times } from "./sampling.mjs";

const WARM_UP = { runs: 300, ms: 300 };
const QUIET_CPU_US = 5000;

let editions = 0;

/** A function that makes one run, whose input, code and value each have `size` fields. */
function trivialRun(sandbox, size = 1, isAlwaysNew = false) {
  const fields = times(size, (index) => `n${index}`);
  const source = `export default (input) => ({ ${fields.map((name) => `${name}: input.${name} + 1`)} });`;
  return async (n) => {
    const input = {};
    for (const name of fields) input[name] = n;
    const value = await sandbox.run(isAlwaysNew ? `${source} // ${editions++}` : source, input);
    for (const name of fields) assert.equal(value[name], n + 1);
  };
}

export async function warmUp(sandbox, { runs, ms } = WARM_UP) {
  const run = trivialRun(sandbox);
  const until = performance.now() + ms;
  for (let n = 0; n < runs && performance.now() < until; n++) await run(n);
}

export async function latency({ sandbox, scaled, size, isAlwaysNew }) {
  const run = trivialRun(sandbox, size, isAlwaysNew);
  const samples = [];
  for (let n = 0; n < scaled(25); n++) {
    await sleep(5);
    samples.push((await timed(() => run(n))).ms);
  }
  return samples;
}

export const latencyOfNewCode = (turn) => latency({ ...turn, isAlwaysNew: true });

export async function throughput({ sandbox, scaled, size }) {
  const run = trivialRun(sandbox);
  const runs = scaled(2000 * size);
  let next = 0;
  const lane = async () => {
    while (next < runs) await run(next++);
  };
  const { ms } = await timed(() => Promise.all(times(8 * size, lane)));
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
  const finished = Promise.all(times(count, () => sandbox.run(CALLER, { calls: 1, size: 1 })));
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

export async function memory({ sandbox, scaled, size }) {
  const count = Math.max(scaled(100 * size), 20);
  await untilQuiet();
  const before = await residentMb();
  return [((await whileLive(sandbox, count, residentMb)) - before) / count];
}

export function requireTime({ entry: { name, directory }, flags = [], scaled }) {
  const script = `
    const load = require("node:module").createRequire(process.cwd() + "/");
    const started = performance.now();
    const loaded = load("${name}");
    const ms = performance.now() - started;
    require("node:assert").ok(loaded.Workspace ?? loaded.Isolate ?? loaded.getQuickJS);
    ms`;
  const inNewProcess = () => execFileSync(process.execPath, [...flags, "-p", script], { cwd: directory });
  return times(scaled(2), () => Number(inNewProcess()));
}
