// Starts 10,000 runs at once, a tenth of them hostile, and watches what that does to the application.
import { parseArgs } from "node:util";
import { WorkerJavaScriptBackend, Workspace } from "workcell";

const WORKSPACES = 10;
const MAX_STALL_MS = 50;
const MAX_RESIDENT_MB = 400;
const HOSTILE_TIMEOUT_MS = 200;

const INNOCENT = `import fs from "node:fs/promises";
  export default async (n) => { await fs.writeFile(n + ".txt", String(n)); return Number(await fs.readFile(n + ".txt", "utf8")); };`;

const HOSTILE = [
  "for (;;);",
  "const kept = []; for (;;) kept.push(new Array(1e5).fill(1));",
  "JSON.stringify(new Uint8Array(1e8));",
  "Array.prototype.lastIndexOf.call({ length: 2 ** 53 - 1 }, 1);",
  'for (;;) { process.stdout.write("a"); process.stderr.write("b"); }',
  "await new Promise(() => {});",
  "const dive = () => dive() + 1; dive();",
].map((body) => `export default async () => { ${body} };`);

/** Gives the function that stops watching, and tells the longest gap between turns of the event loop. */
function watchStalls() {
  let [last, longest] = [performance.now(), 0];
  const tick = () => {
    const now = performance.now();
    longest = Math.max(longest, now - last);
    last = now;
  };
  const timer = setInterval(tick, 1);
  return () => {
    tick();
    clearInterval(timer);
    return longest;
  };
}

/** Whether the run went as it should. */
async function attend({ runtime }, n) {
  if (n % 10 === 9) {
    const source = HOSTILE[Math.floor(n / 10) % HOSTILE.length];
    await (await runtime.exec(source, { timeoutMs: HOSTILE_TIMEOUT_MS })).result();
    return true;
  }
  const { value, stderr } = await (await runtime.exec(INNOCENT, { input: n, encoding: "utf8" })).result();
  if (value !== n) console.log(`Run ${n} gave ${value}: ${stderr}`);
  return value === n;
}

const { values: flags } = parseArgs({
  options: { isolation: { type: "string" }, runs: { type: "string", default: "10000" } },
});
const backend = new WorkerJavaScriptBackend({ isolation: flags.isolation });
const workspaces = Array.from({ length: WORKSPACES }, () => new Workspace({ backends: [backend] }));
await Promise.all(workspaces.map((workspace) => attend(workspace, 0)));

const began = performance.now();
// Every workspace has both kinds.
const runs = Array.from({ length: Number(flags.runs) }, (_, n) =>
  attend(workspaces[Math.floor(n / 10) % WORKSPACES], n),
);
const startingMs = performance.now() - began;
const stopWatching = watchStalls();
const failures = (await Promise.all(runs)).filter((wentWell) => !wentWell).length;
const stallMs = stopWatching();
const seconds = (performance.now() - began) / 1000;
const residentMb = process.resourceUsage().maxRSS / 1024;
await Promise.all(workspaces.map((workspace) => workspace.close()));

console.log(`${runs.length} runs in ${WORKSPACES} workspaces took ${seconds.toFixed(1)} s`);
for (const [title, figure, bound] of [
  ["The loop that calls exec, in ms", startingMs, MAX_STALL_MS],
  ["The longest stall after it, in ms", stallMs, MAX_STALL_MS],
  ["The application's peak memory, in MB", residentMb, MAX_RESIDENT_MB],
  ["Innocent runs that failed", failures, 1],
]) {
  console.log(
    `  ${title}: ${Math.round(figure)} (target ${figure < bound ? "holds" : "MISSED"}: under ${bound})`,
  );
  if (figure >= bound) process.exitCode = 1;
}
