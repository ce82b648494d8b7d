const { once } = require("node:events");
const { saying } = require("../support/failures.js");
const { outputOf } = require("../support/application.js");
const { main, open, returned, run } = require("../support/guest.js");

const HOLD = main("return hold(input);", `import { hold } from "ws:host";`);

/** Runs that stay until they are let go, by their `input`. */
function turnstile() {
  const [entered, held, arrivals] = [[], new Map(), new EventTarget()];
  const hold = ([name], { signal }) =>
    new Promise((resolve) => {
      entered.push(name);
      held.set(name, () => resolve(name));
      signal.addEventListener("abort", () => resolve(null));
      arrivals.dispatchEvent(new Event("arrival"));
    });
  return {
    entered,
    open: (options) => open({ modules: { "ws:host": { hold } }, ...options }),
    start: (workspace, input) => workspace.runtime.exec(HOLD, { input }),
    release: (name) => held.get(name)(),
    async until(count) {
      while (entered.length < count) await once(arrivals, "arrival");
    },
  };
}

/** A workspace whose one slot is taken until `free` is called. */
async function full(options) {
  const gate = turnstile();
  const workspace = gate.open({ maxConcurrentRuns: 1, ...options });
  await returned(workspace, "export default 1", { id: "old" });
  await gate.start(workspace, "first");
  await gate.until(1);
  return { workspace, runtime: workspace.runtime, free: () => gate.release("first") };
}

test("a freed slot goes to the workspace that has the fewest, and within one to the oldest run", async () => {
  const gate = turnstile();
  const [busy, modest] = [gate.open({ maxConcurrentRuns: 2 }), gate.open({ maxConcurrentRuns: 2 })];
  for (const name of ["a", "b", "c", "d"]) await gate.start(busy, name);
  await gate.start(modest, "z");
  await gate.until(2);
  for (const [index, name] of ["a", "b", "z"].entries()) {
    expect(gate.entered).toHaveLength(2 + index);
    gate.release(name);
    await gate.until(3 + index);
  }
  expect(gate.entered.slice(2)).toEqual(["z", "c", "d"]);
});

test("a queued run has what exec was given, whatever becomes of that", async () => {
  const { runtime, free } = await full();
  const [input, stdin] = [{ n: 1 }, Buffer.from("one")];
  const source = `import fs from "node:fs"; export default ({ n }) => n + fs.readFileSync(0, "utf8")`;
  const handle = await runtime.exec(source, { input, stdin });
  input.n = 2;
  stdin.fill(0);
  free();
  expect((await handle.result()).value).toBe("1one");
});

test("a queued run's timeout has not begun", async () => {
  const { workspace, runtime, free } = await full();
  const handle = await runtime.exec("export default 7", { timeoutMs: 1000 });
  // Backends with another limit have slots of their own.
  expect((await run(open(), main("await new Promise(() => {});"), { timeoutMs: 1100 })).status).toBe(
    "failed",
  );
  free();
  expect((await handle.result()).value).toBe(7);
  expect(await returned(workspace, "export default 8")).toBe(8);
});

test.each([
  ["export default (", {}, "ERR_SYNTAX"],
  ["export default 1", { cwd: "/elsewhere" }, "ERR_PATH_OUTSIDE_ROOT"],
])("what would have refused %j fails it once it has queued", async (source, options, code) => {
  const { runtime, free } = await full();
  const handle = await runtime.exec(source, options);
  free();
  const result = await handle.result();
  expect(result).toMatchObject({ status: "failed", error: { code } });
  expect(await (await runtime.getExec(handle.id)).result()).toEqual(result);
});

test.each([
  ["kill", ({ handle }) => handle.kill("SIGTERM")],
  ["its signal", ({ controller }) => controller.abort()],
  ["close", ({ workspace }) => workspace.close()],
])("a queued run is cancelled by %s, and recorded", async (_, cancel) => {
  const { workspace, runtime } = await full();
  const controller = new AbortController();
  const handle = await runtime.exec(main(`await fs.writeFile("ran", "");`), { signal: controller.signal });
  await cancel({ handle, controller, workspace });
  expect((await handle.result()).status).toBe("cancelled");
  expect((await (await runtime.getExec(handle.id)).result()).status).toBe("cancelled");
  expect(await workspace.fs.readdir("/workspace")).toEqual([]);
});

test("ids and the queue's length are checked by exec", async () => {
  const { runtime, free } = await full({ maxQueuedRuns: 1 });
  const exec = (id) => runtime.exec("export default 2", { id });
  await expect(exec("old")).rejects.toMatchObject({ code: "EEXEC_EXISTS" });
  const handle = await exec("new");
  await expect(exec("new")).rejects.toMatchObject({ code: "EEXEC_BUSY" });
  await expect(exec("more")).rejects.toMatchObject(saying("ERR_QUEUE_LIMIT", "maxQueuedRuns"));
  free();
  expect((await handle.result()).value).toBe(2);
});

describe("a run that a host function starts", () => {
  const NEST = main("return input === 0 ? 0 : 1 + await nest(input - 1);", `import { nest } from "ws:host";`);
  function nesting() {
    const nest = ([input]) => returned(workspace, NEST, { input });
    const workspace = open({ maxConcurrentRuns: 1, modules: { "ws:host": { nest } } });
    return (input) => nest([input]);
  }

  test("does not wait for its parent's slot", async () => {
    expect(await Promise.all([3, 2, 1].map(nesting()))).toEqual([3, 2, 1]);
  });

  test("cannot nest without end", async () => {
    await expect(nesting()(1000)).rejects.toThrow("nested only 32 deep");
  });
});

test("a worker thread shares the process's slots, and gives up its own when it is terminated", async () => {
  const application = `
    const { Worker } = require("node:worker_threads");
    const worker = new Worker(\`const { Workspace, WorkerJavaScriptBackend } = require("workcell");
      const backends = [new WorkerJavaScriptBackend({ isolation: "\${isolation}", maxConcurrentRuns: 1 })];
      const { runtime } = new Workspace({ backends }), source = "export default () => new Promise(() => {})";
      Promise.all([runtime.exec(source), runtime.exec(source)])
        .then(() => require("node:worker_threads").parentPort.postMessage(null));\`, { eval: true });
    await require("node:events").once(worker, "message");
    const { runtime } = new Workspace({ backends: [new WorkerJavaScriptBackend({ isolation, maxConcurrentRuns: 1 })] });
    // Only for a queued run does exec resolve despite a syntax error.
    const handle = await runtime.exec("export default (");
    await worker.terminate();
    console.log((await handle.result()).error.code);`;
  expect(await outputOf(application)).toBe("ERR_SYNTAX\n");
});
