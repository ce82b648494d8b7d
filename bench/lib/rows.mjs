// What is measured, and in which sandboxes. A row has:
//   measure   gives one turn's samples, and throws on a wrong answer
//   turns     how many turns each sandbox takes
//   share     the part of that work that a slow sandbox does
//   options   what the sandbox is opened with
//   isCold    the workload starts the sandbox itself
//   isPaired  each turn is other work, so its ratio is taken turn by turn
//   targets   what workcell should reach: a `ratio` or a `lowest` ratio over a `rival`, or a figure `atMost`
import { consoleLines, firstImport, valueIn, valueOut } from "./workloads/bulk.mjs";
import { fibonacci, guestFile, hostCall, workerTrip } from "./workloads/calls.mjs";
import { firstRun, latency, memory, throughput } from "./workloads/runs.mjs";
import { PROGRAMS, program, shortScript } from "./workloads/scripts.mjs";

const OURS = ["workcell", "workcell-thread"];
const LIKE_NODE = [...OURS, "node", "secure-exec"];
const SANDBOXED = [...OURS, "isolated-vm", "quickjs", "secure-exec"];

const overIsolatedVm = (ratio) => [{ rival: "isolated-vm", ratio }];

const bulk = (title, measure, turns) => ({
  title,
  measure,
  turns,
  options: { raisesLimits: true },
  share: { quickjs: 0.3, "secure-exec": 0.3 },
  targets: overIsolatedVm(1),
});

const HOST_CALL = {
  title: "One awaited host call",
  unit: "µs",
  measure: hostCall,
  turns: 10,
  options: { raisesLimits: true },
  share: { "secure-exec": 0.015 },
  targets: overIsolatedVm(2),
};

const busy = (row, targets) => ({ ...row, title: `${row.title}, busy machine`, isLoaded: true, targets });

const TABLE = {
  short: {
    title: "A short script",
    sandboxes: LIKE_NODE,
    measure: shortScript,
    turns: 10,
    share: { node: 0.3, "secure-exec": 0.2 },
    targets: [{ rival: "node", ratio: 25 }],
  },
  ...(PROGRAMS.length > 0 && {
    programs: {
      title: `${PROGRAMS.length} Node programs`,
      sandboxes: [...OURS, "node"],
      measure: program,
      turns: PROGRAMS.length,
      isPaired: true,
      targets: [
        { rival: "node", ratio: 10 },
        { rival: "node", lowest: 0.8 },
      ],
    },
  }),
  trivial: {
    title: "A trivial run",
    measure: latency,
    turns: 8,
    share: { "secure-exec": 0.125 },
    targets: overIsolatedVm(4),
  },
  throughput: {
    title: "Runs a second, 8 at once",
    unit: "/s",
    moreIsBetter: true,
    measure: throughput,
    turns: 3,
    share: { "secure-exec": 0.03 },
    targets: overIsolatedVm(2),
  },
  "host-call": HOST_CALL,
  "host-call:loaded": busy(HOST_CALL, overIsolatedVm(1)),
  "guest-file": {
    title: "Write and read back 1 KiB",
    unit: "µs",
    sandboxes: LIKE_NODE,
    measure: guestFile,
    turns: 8,
    options: { raisesLimits: true, isOnDisk: true },
    share: { node: 0.5, "secure-exec": 0.08 },
    targets: [{ rival: "node", ratio: 2 }],
  },
  "import-first": bulk("First import of 500 KB", firstImport, 10),
  "value-in": bulk("1 MiB in", valueIn, 15),
  "value-out": bulk("1 MiB out", valueOut, 15),
  console: bulk("100,000 log lines", consoleLines, 7),
  "worker-trip": {
    title: "A worker's round trip",
    unit: "µs",
    sandboxes: [...OURS, "node"],
    measure: workerTrip,
    turns: 4,
    options: { permissions: ["workers", "imports"] },
    targets: [{ rival: "node", ratio: 1 }],
  },
  "first-run": {
    title: "First run in a new process",
    measure: firstRun,
    turns: 11,
    isCold: true,
    share: { quickjs: 0.5, "secure-exec": 0.2 },
    targets: [{ atMost: 60 }],
  },
  memory: {
    title: "Memory per live run",
    unit: "MB",
    // secure-exec never gets even ten runs to wait in a host call at once.
    sandboxes: SANDBOXED.filter((name) => name !== "secure-exec"),
    measure: memory,
    turns: 1,
    options: { raisesLimits: true },
    targets: [{ atMost: 2 }],
  },
  fib: {
    title: "fib(32)",
    sandboxes: [...SANDBOXED, "node"],
    measure: fibonacci,
    turns: 24,
    share: { "workcell-thread": 0.5, "isolated-vm": 0.5, quickjs: 0.08, "secure-exec": 0.25 },
    targets: [{ rival: "node", ratio: 1 / 1.1 }],
  },
};

const DEFAULTS = { unit: "ms", sandboxes: SANDBOXED, share: {}, options: {} };

export const ROWS = Object.fromEntries(
  Object.entries(TABLE).map(([name, row]) => [name, { ...DEFAULTS, ...row }]),
);

/** Any row can be asked for as `ROW:loaded`. */
export function rowNamed(name) {
  if (Object.hasOwn(ROWS, name)) return ROWS[name];
  const plain = name.replace(/:loaded$/, "");
  return Object.hasOwn(ROWS, plain) ? busy(ROWS[plain], []) : undefined;
}
