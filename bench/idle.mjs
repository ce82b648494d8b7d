// What an open workspace costs once a burst of runs is over: CPU time, threads and memory.
// Helpers are counted.
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { footprint } from "./lib/footprint.mjs";
import { open } from "./lib/sandboxes/workcell.mjs";
import { warmUp, whileLive } from "./lib/workloads/runs.mjs";

const LIVE_RUNS = 100;
// Warm isolates go after three idle seconds, and a helper after ten.
const SETTLE_MS = 11_000;
const WATCH_MS = 2000;
const MAX_CPU_MS = 10;
const MAX_KEPT_THREADS = 8;
const MAX_KEPT_MEMORY = 0.5;

function held() {
  globalThis.gc();
  const { application, helpers } = footprint();
  return {
    mb: application.rssMb + helpers.rssMb,
    threads: application.threads + helpers.threads,
    helpers: helpers.pids.length,
  };
}

function helpersCpuMs() {
  const files = footprint().helpers.pids.flatMap((pid) =>
    readdirSync(`/proc/${pid}/task`).map((task) => `/proc/${pid}/task/${task}/schedstat`),
  );
  const helpersNs = files.reduce((sum, file) => sum + Number.parseInt(readFileSync(file, "utf8"), 10), 0);
  return helpersNs / 1e6;
}

async function cpuMsWhileIdle() {
  const helpersBefore = helpersCpuMs();
  const before = process.cpuUsage();
  await sleep(WATCH_MS);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000 + helpersCpuMs() - helpersBefore;
}

async function measure(isolation) {
  const sandbox = open({ isolation, raisesLimits: true });
  const before = held();
  await warmUp(sandbox);
  const busy = await whileLive(sandbox, LIVE_RUNS, held);
  await sleep(SETTLE_MS);
  const cpu = await cpuMsWhileIdle();
  const idle = held();
  await warmUp(sandbox, { runs: 1, ms: 1 });
  await sandbox.close();
  return { before, busy, idle, cpu };
}

async function measureInChild(isolation) {
  const { stdout } = await promisify(execFile)(process.execPath, [
    "--expose-gc",
    process.argv[1],
    "child",
    isolation,
  ]);
  return JSON.parse(stdout);
}

function complaintsOf({ before, busy, idle, cpu }) {
  return [
    cpu > MAX_CPU_MS && `uses over ${MAX_CPU_MS} ms of CPU`,
    idle.threads - before.threads > MAX_KEPT_THREADS && `keeps over ${MAX_KEPT_THREADS} more threads`,
    idle.mb - before.mb > MAX_KEPT_MEMORY * (busy.mb - before.mb) && "keeps most of the burst's memory",
    idle.helpers > 0 && "keeps a helper",
  ].filter(Boolean);
}

async function report() {
  const modes = ["thread", "process"];
  // Side by side, since both mostly sleep.
  const results = await Promise.all(modes.map(measureInChild));
  const cell = ({ mb, threads }) => `${mb.toFixed(0)} MB, ${threads} threads`;
  for (const [index, result] of results.entries()) {
    console.log(`${modes[index]} mode
  before any run        ${cell(result.before)}
  ${LIVE_RUNS} live runs         ${cell(result.busy)}
  after ${(SETTLE_MS + WATCH_MS) / 1000} idle seconds ${cell(result.idle)}
  CPU in the last ${WATCH_MS / 1000} s   ${result.cpu.toFixed(1)} ms`);
    for (const complaint of complaintsOf(result)) {
      console.log(`  FAILED: an idle workspace ${complaint}`);
      process.exitCode = 1;
    }
  }
}

if (process.argv[2] === "child") console.log(JSON.stringify(await measure(process.argv[3])));
else await report();
