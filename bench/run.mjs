// Measures workcell beside other sandboxes, and runs the other scripts in this directory by name.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { fail, ROOT, run } from "../scripts/lib/commands.mjs";
import { compare } from "./lib/compare.mjs";
import { writeRow, writeScript } from "./lib/page.mjs";
import { printHeading, printRow } from "./lib/report.mjs";
import { GROUPS, ROWS } from "./lib/rows.mjs";
import { prepareSandboxes, SANDBOXES } from "./lib/sandboxes/index.mjs";

const SCRIPTS = readdirSync(join(ROOT, "bench"))
  .filter((file) => file.endsWith(".mjs") && file !== "run.mjs")
  .map((file) => file.replace(/\.mjs$/, ""));
const USAGE = `Usage: npm run bench -- [group, row or script ...] [options]
Groups and their rows (table by default)
${Object.entries(GROUPS)
  .map(([group, rows]) => `  ${group.padEnd(9)}${Object.keys(rows).join(", ")}`)
  .join("\n")}
Scripts
  ${SCRIPTS.join(", ")}
Options
  --only A,B  Only these of ${Object.keys(SANDBOXES).join(", ")}
  --no-build  Measure the addon that is already built
  --quick     A fifth of the samples: checks the benchmark, but its figures are rough
  --write     Put the figures in docs/performance.md, and redraw its chart
  --isolation thread|process, --runs N
              For soak: one mode instead of both, and the runs in each (50000). For code-mode, crowd and durable: the mode, and the runs.
              For cluster: the ids (10000), with fewer samples for fewer`;

const SCRIPT_OPTIONS = ["isolation", "runs"];
const QUICK_EFFORT = 0.2;

function readArguments() {
  const options = {};
  for (const name of ["no-build", "quick", "write", "help"]) options[name] = { type: "boolean" };
  for (const name of ["only", ...SCRIPT_OPTIONS]) options[name] = { type: "string" };
  try {
    const { values: flags, positionals } = parseArgs({ options, allowPositionals: true });
    const names = (positionals.length > 0 ? positionals : ["table"]).flatMap((name) =>
      Object.hasOwn(GROUPS, name) ? Object.keys(GROUPS[name]) : name,
    );
    const unknown = names.find((name) => !Object.hasOwn(ROWS, name) && !SCRIPTS.includes(name));
    if (unknown !== undefined) throw new Error(`There is no group, row or script named "${unknown}".`);
    const chosen = flags.only?.split(",") ?? Object.keys(SANDBOXES);
    const stranger = chosen.find((name) => !Object.hasOwn(SANDBOXES, name));
    if (stranger !== undefined) throw new Error(`There is no sandbox named "${stranger}".`);
    if (flags.write && flags.only)
      throw new Error("--write needs every sandbox, so it cannot go with --only.");
    if (flags.write && names.includes("soak")) throw new Error("The soak has no figures for --write.");
    return { flags, names, chosen };
  } catch (error) {
    return fail(`${error.message}\n${USAGE}`);
  }
}

async function measureRows(rows) {
  const wanted = rows.flatMap((row) => ROWS[row].sandboxes).filter((name) => chosen.includes(name));
  const usable = prepareSandboxes(wanted);
  printHeading();
  for (const row of rows) {
    const sandboxes = ROWS[row].sandboxes.filter((name) => usable.includes(name));
    const samples = await compare(row, sandboxes, flags.quick ? QUICK_EFFORT : 1).catch((error) =>
      fail(error.message),
    );
    printRow(ROWS[row], samples);
    if (flags.write) writeRow(row, samples, flags.quick);
  }
}

/** A script that misses its own limits fails the benchmark, but its figures still count and the rest still run. */
function runScript(script) {
  const passedOn = SCRIPT_OPTIONS.filter((name) => name in flags).map((name) => `--${name}=${flags[name]}`);
  const { status, stdout } = spawnSync(process.execPath, [`bench/${script}.mjs`, ...passedOn], {
    cwd: ROOT,
    encoding: "utf8",
    stdio: ["inherit", flags.write ? "pipe" : "inherit", "inherit"],
  });
  if (status !== 0) process.exitCode = 1;
  if (!stdout) return;
  process.stdout.write(stdout);
  writeScript(script, stdout);
}

const { flags, names, chosen } = readArguments();
if (flags.help) {
  console.log(USAGE);
} else {
  if (!flags["no-build"]) run(process.execPath, ["scripts/build.mjs"]);
  const rows = names.filter((name) => Object.hasOwn(ROWS, name));
  if (rows.length > 0) await measureRows(rows);
  for (const script of names.filter((name) => SCRIPTS.includes(name))) runScript(script);
}
