// Each case is an application of its own, which counts its threads and descriptors, and its helpers'.
const { outputOf } = require("../support/application.js");
const { onLinux } = require("../support/linux.js");

const WORKER = `if (name === "outer") new Worker("./worker.js", { name: "inner" }).onmessage = () => postMessage(0);
  else { postMessage(0); if (name === "inner") for (;;); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0); }`;

const PARENT = `export default async (exits) => {
  const start = (name) => new Promise((resolve) => { new Worker("./worker.js", { name, permissions: "inherit" }).onmessage = resolve; });
  await Promise.all(["outer", "waiter"].map(start));
  console.log("ready");
  if (exits) process.exit(3);
  await new Promise(() => {});
};`;

const application = (options, ending) => `
  const { footprint } = await import("./bench/lib/footprint.mjs");
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const { readdirSync, readFileSync } = require("node:fs");
  const nameOf = (path) => { try { return readFileSync(path + "/comm", "utf8"); } catch { return ""; } };
  const guestThreads = () => [process.pid, ...footprint().helpers.pids]
    .flatMap((pid) => readdirSync("/proc/" + pid + "/task").map((id) => nameOf("/proc/" + pid + "/task/" + id)))
    .filter((name) => name.startsWith("workcell-guest")).length;
  const open = () => new Workspace({ backends: [new WorkerJavaScriptBackend({ isolation, permissions: ["workers", "imports"] })] });

  const first = open();
  await (await first.runtime.exec("export default 1;")).result();
  await first.close();
  await sleep(500);
  const before = footprint().application.descriptors;

  const workspace = open();
  await workspace.fs.mkdir("/workspace");
  await workspace.fs.writeFile("/workspace/worker.js", ${JSON.stringify(WORKER)});
  const handle = await workspace.runtime.exec(${JSON.stringify(PARENT)}, ${JSON.stringify(options)});
  let wasReady = false;
  for await (const { name } of handle) if (name === "stdout") { wasReady = true; ${ending} }
  for (let tries = 0; tries < 100 && guestThreads() > 0; tries++) await sleep(100);
  const left = guestThreads();
  await workspace.close();
  await sleep(500);
  console.log(JSON.stringify({ wasReady, left, descriptors: footprint().application.descriptors - before }));`;

onLinux("it reads /proc", test.concurrent).each([
  ["a timeout", { timeoutMs: 4000 }, ""],
  ["kill()", {}, "await handle.kill();"],
  ["close()", {}, "await workspace.close(); break;"],
  ["the guest's process.exit()", { input: true }, ""],
])("no thread or descriptor is left after %s", async (_, options, ending) => {
  expect(JSON.parse(await outputOf(application(options, ending)))).toEqual({
    wasReady: true,
    left: 0,
    descriptors: 0,
  });
});

test("the application can exit while workers spin and wait", async () => {
  expect(await outputOf(application({}, `console.log("leaving"); process.exit(0);`))).toBe("leaving\n");
});
