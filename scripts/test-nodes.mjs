// Runs the tests and the shared checks on each supported Node major, in both isolation modes, and prints a table.
// Arguments choose the majors. `--prebuilt` tests the build that is in dist/ and prebuilds/, and makes none.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, rmSync } from "node:fs";
import { delimiter, dirname, join, relative } from "node:path";
import { parseArgs } from "node:util";
import { TARGET } from "./lib/addon.mjs";
import { fail, installDependencies, ROOT } from "./lib/commands.mjs";
import { MAJORS, nodePath } from "./lib/nodes.mjs";

const LOGS = join(TARGET, "test-nodes");
const ISOLATIONS = ["thread", "process"];

const jestCheck = (project) => ({
  name: `Jest, ${project}`,
  args: ["node_modules/jest/bin/jest.js", "--no-colors", "--selectProjects", project],
  summary: /^Tests: +(.*), \d+ total$/gm,
});

function sharedCheck(title, script, isolation) {
  return {
    name: `${title}, ${isolation}`,
    args: [script, "--isolation", isolation],
    summary: /^(\d+ passed, \d+ failed.*)$/gm,
    isAbsent: !existsSync(join(ROOT, script)),
  };
}

/** The checks of one stage run side by side. Jest fills every core by itself, and the others mostly wait. */
const STAGES = [
  ...["host", ...ISOLATIONS].map((project) => [jestCheck(project)]),
  [
    ...ISOLATIONS.map((isolation) => sharedCheck("Conformance", "../shared/conformance/run.mjs", isolation)),
    ...ISOLATIONS.map((isolation) => sharedCheck("Runaway", "../shared/runaway/run.mjs", isolation)),
  ],
];

/** Runs a check with `node` first on the PATH, so that what it starts uses that Node too. */
async function runCheck({ name, args, summary, isAbsent }, { node, version }) {
  if (isAbsent) return { isOk: true, text: "not run: no ../shared" };
  const log = join(LOGS, version, `${name.toLowerCase().replace(", ", "-")}.log`);
  const { WORKCELL_TEST_ISOLATION: _, ...env } = process.env;
  env.PATH = dirname(node) + delimiter + env.PATH;

  const started = Date.now();
  const output = openSync(log, "w");
  const child = spawn(node, args, { cwd: ROOT, env, stdio: ["ignore", output, output] });
  closeSync(output);
  const [code] = await once(child, "exit");
  const seconds = Math.round((Date.now() - started) / 1000);

  const counts = summary ? [...readFileSync(log, "utf8").matchAll(summary)].at(-1)?.[1] : "done";
  const isOk = code === 0 && counts !== undefined;
  const text = isOk ? counts : `FAILED${summary && counts ? `: ${counts}` : ""}`;
  console.log(`Node ${version}, ${name}: ${text} (${seconds} s, ${relative(ROOT, log)})`);
  return { isOk, text };
}

/** Each check's result by its name. A failed build ends it, since the checks would test an older one. */
async function testNode(major, isPrebuilt) {
  const node = nodePath(major);
  const version = execFileSync(node, ["-p", "process.versions.node"], { encoding: "utf8" }).trim();
  rmSync(join(LOGS, version), { recursive: true, force: true });
  mkdirSync(join(LOGS, version), { recursive: true });

  const results = new Map();
  const record = async (check) => results.set(check.name, await runCheck(check, { node, version }));
  if (!isPrebuilt) await record({ name: "Build", args: ["scripts/build.mjs"] });
  if (isPrebuilt || results.get("Build").isOk) {
    for (const stage of STAGES) await Promise.all(stage.map(record));
  }
  return { version, results };
}

function printTable(names, columns) {
  const rows = [
    ["Check", ...columns.map(({ version }) => `Node ${version}`)],
    Array(columns.length + 1).fill("---"),
    ...names.map((name) => [name, ...columns.map(({ results }) => results.get(name)?.text ?? "not run")]),
  ];
  const widths = rows[0].map((_, index) => Math.max(...rows.map((row) => row[index].length)));
  const lines = rows.map((row) => `| ${row.map((cell, index) => cell.padEnd(widths[index])).join(" | ")} |`);
  console.log(`\n${lines.join("\n")}`);
}

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { prebuilt: { type: "boolean" } },
});
const unknown = positionals.find((major) => !MAJORS.includes(Number(major)));
if (unknown !== undefined)
  fail(`"${unknown}" is not a supported Node major. Choose from ${MAJORS.join(", ")}.`);

installDependencies();
const columns = [];
for (const major of positionals.length > 0 ? positionals : MAJORS) {
  columns.push(await testNode(major, flags.prebuilt));
}
printTable([...(flags.prebuilt ? [] : ["Build"]), ...STAGES.flat().map(({ name }) => name)], columns);
process.exitCode = columns.every(({ results }) => [...results.values()].every(({ isOk }) => isOk)) ? 0 : 1;
