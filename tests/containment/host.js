// Runs one runaway program beside a neighbour, in a process of its own, and prints what became of the host.
const { once } = require("node:events");
const { Workspace, WorkerJavaScriptBackend } = require("workcell");
const { peakRssMb } = require("../support/peak-memory.js");
const programs = require("./programs.js");
const workerPrograms = require("./worker-programs.js");

const [name, isolation, place] = process.argv.slice(2);
const needsLargeAnswers = name.includes("host answer");
const stall = (_, { signal }) => once(signal, "abort").then(() => null);
const backend = new WorkerJavaScriptBackend({
  isolation,
  // The programs are sized for this.
  maxMemoryMb: 128,
  permissions: ["workers", "imports"],
  modules: {
    "ws:host": { ping: () => "pong", flood: () => "x".repeat(12 << 20), stall },
    loader: "export const load = (name) => import(name);",
  },
  ...(needsLargeAnswers && {
    maxMemoryMb: 8,
    maxCapabilityBytes: 1 << 26,
    maxCapabilityResponseBytes: 1 << 26,
  }),
});
// A small quota is reached well before the timeout, also on a busy machine.
const maxStorageBytes = (name.includes("quota") ? 4 : 64) << 20;
const workspace = new Workspace({ backends: [backend], maxStorageBytes });
const run = async (source, timeoutMs) =>
  (await workspace.runtime.exec(source, { timeoutMs, encoding: "utf8" })).result();

const PARENT = `export default () => new Promise((resolve, reject) => {
  const worker = new Worker("./worker.js", { permissions: "inherit" });
  worker.onmessage = () => resolve("finished");
  worker.onerror = (event) => reject(event.error);
});`;
const CALLER = `import program from "./program.js";
  postMessage(await (typeof program === "function" ? program() : program));`;

async function runProgram() {
  if (place === "top") return run(programs[name], 2000);
  const { parent = PARENT, worker = CALLER, timeoutMs = 1000 } = workerPrograms[name] ?? {};
  await workspace.fs.mkdir("/workspace", { recursive: true });
  await workspace.fs.writeFile("/workspace/program.js", programs[name] ?? "");
  await workspace.fs.writeFile("/workspace/worker.js", worker);
  return run(parent, timeoutMs);
}

async function observe() {
  const neighbour = run("export default () => new Promise((done) => setTimeout(done, 100, 7));");
  const outcome = await runProgram().catch((error) => ({ status: "rejected", error }));
  const next = await run("export default 7;");
  const report = {
    status: outcome.status,
    message: outcome.error?.message.slice(0, 200),
    stdout: outcome.stdout?.slice(0, 200),
    others: [(await neighbour).value, next.value],
    peakRssMb: peakRssMb(),
  };
  await workspace.close();
  console.log(JSON.stringify(report));
}

observe();
