// Runs one runaway program beside a neighbour, in a process of its own, and prints what became of the host.
const { Workspace, WorkerJavaScriptBackend } = require("workcell");
const programs = require("./programs.js");

const [name, isolation] = process.argv.slice(2);
const needsLargeAnswers = name.includes("host answer");
const backend = new WorkerJavaScriptBackend({
  isolation,
  modules: {
    "ws:host": { ping: () => "pong", flood: () => "x".repeat(12 << 20) },
    loader: "export const load = (name) => import(name);",
  },
  ...(needsLargeAnswers && {
    maxMemoryMb: 8,
    maxCapabilityBytes: 1 << 26,
    maxCapabilityResponseBytes: 1 << 26,
  }),
});
const workspace = new Workspace({ backends: [backend] });
const run = async (source, timeoutMs) =>
  (await workspace.runtime.exec(source, { timeoutMs, encoding: "utf8" })).result();

async function observe() {
  const neighbour = run("export default () => new Promise((done) => setTimeout(done, 100, 7));");
  const outcome = await run(programs[name], 2000).catch((error) => ({ status: "rejected", error }));
  const next = await run("export default 7;");
  const report = {
    status: outcome.status,
    message: outcome.error?.message.slice(0, 200),
    others: [(await neighbour).value, next.value],
    peakRssMb: Math.round(process.resourceUsage().maxRSS / 1024),
  };
  await workspace.close();
  console.log(JSON.stringify(report));
}

observe();
