const { once } = require("node:events");
const { setTimeout: sleep } = require("node:timers/promises");
const { outputOf } = require("../support/application.js");
const { saying } = require("../support/failures.js");
const { main, open, returned, run } = require("../support/guest.js");

const HOLD = `import { hold } from "ws:host";`;

/** A workspace whose `hold()` stays in flight until the test calls `release`. */
function holding(options) {
  const held = { calls: [] };
  const released = new Promise((resolve) => {
    held.release = resolve;
  });
  held.aborted = new Promise((resolve) => {
    held.reached = new Promise((reach) => {
      const hold = ([tag], { signal }) => {
        held.calls.push(tag);
        once(signal, "abort").then(() => resolve(signal.reason));
        reach();
        return released;
      };
      held.workspace = open({ modules: { "ws:host": { hold } }, ...options });
    });
  });
  held.exec = (body, execOptions) =>
    held.workspace.runtime.exec(main(body, HOLD), { encoding: "utf8", ...execOptions });
  return held;
}

const isPending = (promise) => Promise.race([promise.then(() => false), sleep(50, true)]);

describe("cancelling", () => {
  async function spinning(workspace, execOptions) {
    const source = main(`console.log("up"); for (;;);`);
    const handle = await workspace.runtime.exec(source, { id: "job", encoding: "utf8", ...execOptions });
    for await (const _ of await workspace.runtime.getExec("job")) break;
    return handle;
  }
  const CANCELLED = {
    status: "cancelled",
    exitCode: 130,
    stdout: "up\n",
    stderr: expect.stringContaining("cancelled"),
  };

  test.each(["SIGTERM", "SIGKILL", "SIGINT", "SIGHUP"])(
    "with %s stops a loop, and the run is then finished",
    async (signal) => {
      const workspace = open();
      const handle = await spinning(workspace);
      await handle.kill(signal);
      await workspace.runtime.disposeExec("job");
      expect(await handle.result()).toMatchObject(CANCELLED);
    },
  );

  test("by an AbortSignal does the same", async () => {
    const controller = new AbortController();
    const handle = await spinning(open(), { signal: controller.signal });
    controller.abort();
    expect(await handle.result()).toMatchObject(CANCELLED);
  });

  test("by a signal that has already aborted rejects with its reason, and leaves no record", async () => {
    const [{ runtime }, reason] = [open(), new Error("too late")];
    await expect(
      runtime.exec("export default 1", { id: "job", signal: AbortSignal.abort(reason) }),
    ).rejects.toBe(reason);
    await expect(runtime.getExec("job")).rejects.toMatchObject({ code: "ENOENT" });
  });

  test("a run that is already ending waits for it, and changes nothing", async () => {
    const held = holding({ profile: "workers" });
    const handle = await held.exec("hold(); return 7;");
    await held.aborted;
    const killed = handle.kill();
    expect(await isPending(killed)).toBe(true);
    held.release();
    await killed;
    expect(await handle.result()).toMatchObject({ exitCode: 0, value: 7 });
  });
});

describe("a call that is waiting its turn", () => {
  test.each([
    ["is made if the run succeeds", "return 1;", [1, 2]],
    ["is dropped if the run fails", `throw new Error("no");`, [1]],
  ])("%s", async (_, ending, calls) => {
    const held = holding({ profile: "workers", maxConcurrentCapabilityCalls: 1 });
    const handle = await held.exec(`hold(1); hold(2); ${ending}`);
    await held.aborted;
    held.release();
    await handle.result();
    expect(held.calls).toEqual(calls);
  });

  test("is dropped if the run is cancelled", async () => {
    const held = holding({ profile: "workers", maxConcurrentCapabilityCalls: 1 });
    const handle = await held.exec(`await Promise.all([hold(1), fs.writeFile("late", "")]);`);
    await held.reached;
    held.aborted.then(held.release);
    await handle.kill();
    expect(await held.workspace.fs.readdir("/workspace")).toEqual([]);
  });
});

test("a function that has not settled is waited for past the timeout", async () => {
  const held = holding();
  const result = (await held.exec("await hold();", { id: "job", timeoutMs: 500 })).result();
  expect(await held.aborted).toMatchObject({ code: "ERR_TIMEOUT" });
  expect(await isPending(result)).toBe(true);
  await expect(held.workspace.runtime.disposeExec("job")).rejects.toMatchObject({ code: "EEXEC_BUSY" });
  held.release();
  expect((await result).error).toMatchObject(saying("ERR_TIMEOUT", "timed out", "ws:host hold"));
});

test("a run stops waiting for a function that never settles, names it, and voids its context", async () => {
  const contexts = [];
  const start = async (hold, body, options, execOptions) => {
    const noting = (_, context) => contexts.push(context) && hold(workspace);
    const workspace = open({ modules: { "ws:host": { hold: noting } }, ...options });
    return run(workspace, main(body, HOLD), execOptions);
  };
  const never = () => new Promise(() => {});
  const stderr = expect.stringContaining("ws:host hold had not settled");
  const results = await Promise.all([
    start(never, "await hold();", {}, { timeoutMs: 2000 }),
    start(never, "await hold();", { maxHostCallMs: 30 }),
    start(never, "hold(); return 7;", { profile: "workers" }),
    start((workspace) => workspace.close(), "await hold();"),
  ]);
  expect(results).toMatchObject([
    { stderr, error: saying("ERR_TIMEOUT", "had not settled") },
    { stderr, error: { code: "ERR_HOST_CALL_TIMEOUT" } },
    { stderr, status: "completed", value: 7 },
    { stderr, status: "cancelled" },
  ]);
  expect(contexts.map(({ access }) => access)).toEqual(Array(4).fill("read"));
  await expect(contexts[0].resolvePath(".")).rejects.toMatchObject({ code: "ERR_RUN_ENDED" });
});

test("at a deadline the guest hears at once, and the run fails even if it is then cancelled", async () => {
  const held = holding({ maxHostCallMs: 30 });
  const handle = await held.exec("await hold().catch((e) => console.log(e.message)); for (;;);", {
    id: "job",
  });
  for await (const event of await held.workspace.runtime.getExec("job", { encoding: "utf8" })) {
    expect(event.value).toContain("timed out");
    break;
  }
  const killed = handle.kill();
  held.release();
  await killed;
  expect(await handle.result()).toMatchObject({
    exitCode: 1,
    error: saying("ERR_HOST_CALL_TIMEOUT", "did not settle before its deadline", "maxHostCallMs"),
  });
});

test("the signal of a call that has been answered never aborts", async () => {
  const hold = jest.fn();
  await returned(open({ modules: { "ws:host": { hold } } }), main("await hold();", HOLD));
  expect(hold.mock.lastCall[1].signal.aborted).toBe(false);
});

test("pending timers are dropped", async () => {
  const body = `setInterval(() => console.log("tick"), 5000); setTimeout(() => { throw 1; }, 5000); return 1;`;
  expect(await run(open(), main(body))).toMatchObject({ exitCode: 0, stdout: "" });
});

test("writes that nobody awaited have all landed by the exit event", async () => {
  const workspace = open();
  await returned(workspace, main(`for (let n = 0; n < 100; n++) fs.appendFile("log", n + ",");`));
  expect(await workspace.fs.readFile("/workspace/log", "utf8")).toBe(`${[...Array(100).keys()]},`);
});

test("an open handle keeps its events after its record is dropped", async () => {
  const workspace = open({ maxRetainedExecutions: 1 });
  await returned(workspace, main(`console.log("kept"); return 1;`), { id: "old" });
  const handle = await workspace.runtime.getExec("old", { encoding: "utf8" });
  await returned(workspace, "export default 2");
  await expect(workspace.runtime.getExec("old")).rejects.toMatchObject({ code: "ENOENT" });
  expect(await handle.result()).toMatchObject({ stdout: "kept\n", value: 1 });
});

test.each([
  ["read to the end", (handle) => handle.result()],
  ["cancelled", (handle) => handle.cancel()],
  ["disposed", (handle) => handle[Symbol.dispose]()],
])("a handle is a subscriber until it is %s", async (_, letGo) => {
  const { runtime } = open({ maxExecutionSubscribers: 1 });
  const first = await runtime.exec("export default 1", { id: "job" });
  const again = async () => (await runtime.getExec("job")).result();
  await expect(again()).rejects.toMatchObject(saying("EEXEC_BUSY", "maxExecutionSubscribers"));
  await letGo(first);
  expect((await again()).exitCode).toBe(0);
});

test("runs whose handles nobody read are not remembered for good", async () => {
  const application = `
    const backend = new WorkerJavaScriptBackend({ isolation, maxRetainedExecutions: 1 });
    globalThis.workspace = new Workspace({ backends: [backend] });
    for (let n = 0; n < 300; n++) {
      await (await workspace.runtime.exec("export default 1", { id: "unread-" + n })).kill();
    }
    const heap = await require("node:stream/consumers").text(require("node:v8").getHeapSnapshot());
    console.log(new Set(heap.match(/unread-[0-9]+/g)).size);`;
  expect(Number(await outputOf(application))).toBeLessThan(150);
});

describe("usage", () => {
  test("counts waiting as wall time only, and is replayed", async () => {
    const workspace = open({ profile: "workers" });
    const body = `await fs.readdir("."); await fs.stat("."); await new Promise((done) => setTimeout(done, 300));`;
    const { usage } = await run(workspace, main(body), { id: "job" });
    expect(usage.hostCalls).toBe(2);
    expect(usage.cpuMs).toBeGreaterThan(0);
    expect(usage.wallMs - usage.cpuMs).toBeGreaterThan(250);
    expect((await (await workspace.runtime.getExec("job")).result()).usage).toEqual(usage);
  });

  test("has the memory and the CPU time of a run that failed", async () => {
    const source = main("globalThis.kept = new Uint8Array(20e6); for (;;);");
    const { usage } = await run(open({ maxCpuMs: 100 }), source);
    expect(usage.cpuMs).toBeGreaterThanOrEqual(99);
    expect(usage.peakMemoryBytes).toBeGreaterThanOrEqual(20e6);
  });
});
