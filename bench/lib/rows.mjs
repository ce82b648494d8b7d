// What is measured, and in which sandboxes. A row has:
//   measure   gives one turn's samples, and throws on a wrong answer
//   turns     how many turns each sandbox takes
//   share     the part of that work that a slow sandbox does
//   isFresh   each turn needs a new process
//   target    what `subject` (or workcell) should reach: a `ratio` over a `rival`, or a figure `atMost`
//   recorded  figures that were measured apart from this benchmark
import { consoleLines, firstImport, laterImport, valueIn, valueOut } from "./workloads/bulk.mjs";
import { fibonacci, guestFile, hostCall, hostCallsInTotal } from "./workloads/calls.mjs";
import { latency, latencyOfNewCode, memory, requireTime, throughput } from "./workloads/runs.mjs";

const MODES = ["workcell", "workcell-process"];
const STORAGES = ["workcell", "workcell-file", "workcell-file-full"];
const ALL = [...MODES, "isolated-vm", "quickjs", "worker_threads"];

// @cloudflare/computer needs workerd and another Node. docs/performance.md says how it was measured.
const ORIGINAL_GUEST_FILE_US = 1240;

const TABLE = {
  trivial: {
    title: "A trivial run",
    unit: "ms",
    measure: latency,
    turns: 16,
    share: { worker_threads: 0.25 },
    targets: [
      { rival: "isolated-vm", ratio: 3 },
      { rival: "quickjs", ratio: 1, isAim: true },
      { subject: "workcell-process", rival: "isolated-vm", ratio: 1, isAim: true },
    ],
  },
  throughput: {
    title: "Runs a second, 8 at once",
    unit: "/s",
    moreIsBetter: true,
    measure: throughput,
    turns: 3,
    share: { worker_threads: 0.015 },
    targets: [{ rival: "isolated-vm", ratio: 1.5 }],
  },
  "host-call": {
    title: "One awaited host call",
    unit: "µs",
    measure: hostCall,
    turns: 16,
    targets: [{ rival: "isolated-vm", ratio: 2 }],
  },
  fib: {
    title: "fib(32)",
    unit: "ms",
    sandboxes: [...ALL, "node"],
    measure: fibonacci,
    turns: 80,
    share: { "workcell-process": 0.25, "isolated-vm": 0.25, quickjs: 0.04, worker_threads: 0.1 },
    targets: [{ rival: "node", ratio: 1 / 1.1 }],
  },
  "guest-file": {
    title: "Write and read back 1 KiB",
    unit: "µs",
    sandboxes: MODES,
    measure: guestFile,
    turns: 16,
    recorded: { original: ORIGINAL_GUEST_FILE_US },
    targets: [{ rival: "original", ratio: 8 }],
  },
  memory: {
    title: "Memory per live run, 100 at once",
    unit: "MB",
    measure: memory,
    turns: 3,
    isFresh: true,
    share: { quickjs: 0.34, worker_threads: 0.1 },
    targets: [{ atMost: 2 }],
  },
};

const SLOW_ENGINES = { quickjs: 0.2, worker_threads: 0.2 };
const bulk = (title, measure, turns) => ({ title, unit: "ms", measure, turns, share: SLOW_ENGINES });

const EXTRAS = {
  "trivial-new": bulk("A trivial run of code never seen before", latencyOfNewCode, 16),
  "host-calls": bulk("1,000 awaited host calls", hostCallsInTotal, 25),
  "import-first": bulk("Import a 500 KB module, first run", firstImport, 10),
  "import-later": bulk("Import a 500 KB module, later runs", laterImport, 5),
  "value-in": bulk("A 1 MiB input", valueIn, 15),
  "value-out": bulk("A 1 MiB result", valueOut, 15),
  console: bulk("100,000 console.log lines", consoleLines, 5),
  require: {
    title: "require() of the package",
    unit: "ms",
    sandboxes: ["workcell", "isolated-vm", "quickjs"],
    measure: requireTime,
    turns: 5,
    targets: [{ atMost: 30, isAim: true }],
  },
};

/** Rows made from others, under the names `row:suffix`. Targets and recorded figures do not carry over. */
function vary(suffix, changes) {
  return Object.fromEntries(
    Object.entries(changes).map(([name, change]) => {
      const { targets, recorded, ...row } = TABLE[name] ?? EXTRAS[name];
      return [`${name}:${suffix}`, { ...row, ...change }];
    }),
  );
}

const STORAGE = vary("storage", {
  trivial: { sandboxes: STORAGES, turns: 6 },
  throughput: { sandboxes: STORAGES, turns: 1 },
  "guest-file": { sandboxes: STORAGES, turns: 4, share: { "workcell-file-full": 0.25 } },
});

const tenfold = (title, turns, more) => ({ title, turns, size: 10, ...more });

const TENFOLD = vary("tenfold", {
  trivial: tenfold("A trivial run, with 10 fields", 4),
  throughput: tenfold("Runs a second, 80 at once", 1, {
    share: { "workcell-process": 0.1, "isolated-vm": 0.1, quickjs: 0.1, worker_threads: 0.004 },
  }),
  "host-call": tenfold("One host call, with 10 objects", 2),
  fib: tenfold("fib(37)", 3, { sandboxes: [...MODES, "isolated-vm", "worker_threads", "node"], share: {} }),
  "guest-file": tenfold("Write and read back 10 KiB", 4),
  memory: tenfold("Memory per live run, 1,000 at once", 1, {
    sandboxes: [...MODES, "isolated-vm", "quickjs"],
    share: {},
  }),
  "import-first": tenfold("Import a 5 MB module, first run", 3, { sandboxes: [...MODES, "isolated-vm"] }),
  "import-later": tenfold("Import a 5 MB module, later runs", 1, { sandboxes: [...MODES, "isolated-vm"] }),
  "value-in": tenfold("A 10 MiB input", 3),
  "value-out": tenfold("A 10 MiB result", 3),
  console: tenfold("1,000,000 console.log lines", 1),
});

const loaded = (turns, more) => ({ turns, isLoaded: true, ...more });

const LOADED = vary("loaded", {
  trivial: loaded(4),
  throughput: loaded(1, { share: { "isolated-vm": 0.5, worker_threads: 0.02 } }),
  "host-call": loaded(4),
  fib: loaded(20),
  "guest-file": loaded(4),
  memory: loaded(1),
});

export const GROUPS = { table: TABLE, extras: EXTRAS, storage: STORAGE, tenfold: TENFOLD, loaded: LOADED };

export const ROWS = Object.fromEntries(
  Object.values(GROUPS)
    .flatMap(Object.entries)
    .map(([name, row]) => [name, { sandboxes: ALL, size: 1, share: {}, targets: [], ...row }]),
);
