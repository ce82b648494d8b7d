// Measures workcell beside other sandboxes, and runs the other scripts in this directory by name.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { fail, ROOT, run } from "../scripts/lib/commands.mjs";
import { compare } from "./lib/compare.mjs";
import { printHeading, printRow } from "./lib/report.mjs";
import { prepareSandboxes } from "./lib/sandboxes/index.mjs";
import { WORKLOADS } from "./lib/workloads.mjs";

const ROWS = Object.keys(WORKLOADS);
const SCRIPTS = readdirSync(join(ROOT, "bench"))
  .filter((file) => file.endsWith(".mjs") && file !== "run.mjs")
  .map((file) => file.replace(/\.mjs$/, ""));
const USAGE = `Usage: npm run bench -- [row or script ...] [--no-build] [--quick]
  Rows        ${ROWS.join(", ")} (all of them by default)
  Scripts     ${SCRIPTS.join(", ")}
  --no-build  Measure the addon that is already built
  --quick     Few samples of each row: checks the benchmark, but its figures mean little
  --isolation thread|process, --runs N
              For soak: one mode instead of both, and the runs in each (50000)`;

const SCRIPT_OPTIONS = ["isolation", "runs"];

const FULL = { rounds: 5, scale: 1 };
const QUICK = { rounds: 1, scale: 0.1 };

function readArguments() {
  const options = { "no-build": { type: "boolean" }, quick: { type: "boolean" }, help: { type: "boolean" } };
  for (const name of SCRIPT_OPTIONS) options[name] = { type: "string" };
  try {
    const { values: flags, positionals } = parseArgs({ options, allowPositionals: true });
    const unknown = positionals.find((name) => !ROWS.includes(name) && !SCRIPTS.includes(name));
    if (unknown !== undefined) throw new Error(`There is no row or script named "${unknown}".`);
    return { flags, names: positionals.length > 0 ? positionals : ROWS };
  } catch (error) {
    return fail(`${error.message}\n${USAGE}`);
  }
}

async function measureRows(rows, effort) {
  const usable = prepareSandboxes(rows.flatMap((row) => WORKLOADS[row].sandboxes));
  printHeading();
  for (const row of rows) {
    const sandboxes = WORKLOADS[row].sandboxes.filter((name) => usable.includes(name));
    const samples = await compare(row, sandboxes, effort).catch((error) => fail(error.message));
    printRow(WORKLOADS[row], samples);
  }
}

const { flags, names } = readArguments();
if (flags.help) {
  console.log(USAGE);
} else {
  if (!flags["no-build"]) run(process.execPath, ["scripts/build.mjs"]);
  const rows = names.filter((name) => ROWS.includes(name));
  if (rows.length > 0) await measureRows(rows, flags.quick ? QUICK : FULL);
  const passedOn = SCRIPT_OPTIONS.filter((name) => name in flags).map((name) => `--${name}=${flags[name]}`);
  for (const script of names.filter((name) => SCRIPTS.includes(name))) {
    run(process.execPath, [`bench/${script}.mjs`, ...passedOn]);
  }
}
