const { saying } = require("../support/failures.js");
const { answer, ECHO, openWithWorkers, parent, resultOf } = require("../support/workers.js");

describe("a failure", () => {
  test.each([
    ["at load", `throw new RangeError("no");`],
    ["after an await", `await sleep(1); throw new RangeError("no");`],
    ["in a handler", `onmessage = () => { throw new RangeError("no"); };`],
    ["in a timer", `setTimeout(() => { throw new RangeError("no"); });`],
    ["in a microtask", `queueMicrotask(() => { throw new RangeError("no"); });`],
    ["as a rejection", `setInterval(() => {}, 1e5); Promise.reject(new RangeError("no"));`],
  ])("%s fires an ErrorEvent that says where", async (_, source) => {
    const body = `const worker = start(); worker.postMessage(0);
      const event = await failure(worker), { cancelable, message, filename, lineno, colno, error } = event;
      return { isEvent: event instanceof ErrorEvent, cancelable, message, filename, lineno, colno, stack: error.stack };`;
    const colno = source.indexOf("new RangeError") + 1;
    const { value, stderr } = await resultOf(source, body);
    expect(stderr).toBe("");
    expect(value).toEqual({
      isEvent: true,
      cancelable: true,
      message: "no",
      filename: "/workspace/worker.js",
      lineno: 2,
      colno,
      stack: expect.stringMatching(new RegExp(`^RangeError: no\n.*/workspace/worker.js:2:${colno}`)),
    });
  });

  const STANDARD = [
    "Error",
    "EvalError",
    "RangeError",
    "ReferenceError",
    "SyntaxError",
    "TypeError",
    "URIError",
  ];
  test.each([
    ...STANDARD.map((name) => [`new ${name}("no")`, name, name]),
    [`Object.assign(new Error("no"), { name: "Mine" })`, "Error", "Mine"],
    [`new DOMException("no", "AbortError")`, "Error", "AbortError"],
    [`"no"`, "Error", "Error"],
  ])("%s is rebuilt as %s", async (thrown, className, name) => {
    const body =
      "const { error } = await failure(start()); return [error.constructor.name, error.name, error.message];";
    expect(await answer(`throw ${thrown};`, body)).toEqual([className, name, "no"]);
  });

  test.each([
    ["error", `setTimeout(() => { throw new Error("no"); });`],
    ["error", `throw new Error("no");`],
    ["unhandledrejection", `Promise.reject(new Error("no"));`],
  ])("that the worker's own %s listener prevents is not heard of: %s", async (type, statement) => {
    const source = `addEventListener("${type}", (event) => { event.preventDefault(); postMessage((event.error ?? event.reason).message); });
      ${ECHO} ${statement}`;
    const body = `const worker = start(), seen = await next(worker); worker.postMessage("alive"); return [seen, await next(worker)];`;
    expect(await resultOf(source, body)).toMatchObject({ value: ["no", "alive"], stderr: "" });
  });

  test("that the worker's listener only watches still ends it", async () => {
    const source = `onerror = () => console.log("seen"); setTimeout(() => { throw new Error("no"); });`;
    expect(await resultOf(source, "return refusal(start());")).toMatchObject({
      value: { message: "no" },
      stdout: "seen\n",
    });
  });

  test("that nobody prevents goes to stderr, and the run completes", async () => {
    const result = await resultOf(`throw new Error("no luck");`, `await event(start(), "error"); return 7;`);
    expect(result).toMatchObject({
      status: "completed",
      value: 7,
      stderr: expect.stringContaining("no luck"),
    });
  });

  test.each([
    ["objects", "{ n: all.length }"],
    ["buffers", "new Uint8Array(1 << 20).fill(1)"],
  ])("for want of memory for %s ends that worker alone", async (_, item) => {
    const files = { "worker.js": ECHO, "greedy.js": `const all = []; for (;;) all.push(${item});` };
    const body = `const sibling = start(), error = await refusal(start({ memory: 16 }, "greedy.js"));
      sibling.postMessage("well"); return [error, await next(sibling)];`;
    const code = "ERR_WORKER_OUT_OF_MEMORY";
    expect(await answer(files, body)).toMatchObject([{ name: code, ...saying(code, "16MB") }, "well"]);
  });
});

/** `pulse[0]` rises for as long as this worker runs. */
const SPINNER = "const pulse = await next(self); for (;;) Atomics.add(pulse, 0, 1);";
const STILL = `for (let last; last !== Atomics.load(pulse, 0); await sleep(150)) last = Atomics.load(pulse, 0);`;

describe("terminate()", () => {
  test.each([
    ["a loop", SPINNER],
    [
      "a wait",
      "const pulse = await next(self); for (;;) { Atomics.add(pulse, 0, 1); Atomics.wait(pulse, 1, 0); }",
    ],
  ])("interrupts %s, may be repeated, and fires nothing", async (_, source) => {
    const body = `const worker = start(), pulse = cells(2), heard = [];
      worker.onerror = worker.onmessage = ({ type }) => heard.push(type);
      worker.postMessage(pulse); await until(() => Atomics.load(pulse, 0) !== 0);
      const returned = [worker.terminate(), worker.terminate()].map((value) => typeof value);
      ${STILL} return [returned, heard, Atomics.notify(pulse, 1)];`;
    expect(await answer(source, body)).toEqual([["undefined", "undefined"], [], 0]);
  });

  test("works before the start", async () => {
    const body = `for (let n = 0; n < 200; n++) start().terminate();
      start({}, "absent.js").terminate();
      return next(start({ name: "last" }));`;
    const result = await resultOf(`console.log(name); postMessage(name);`, body);
    expect(result).toMatchObject({ value: "last", stdout: "last\n", stderr: "" });
  });

  test("drops the messages that wait", async () => {
    const source = `const flag = await next(self); for (let n = 0; n < 50; n++) postMessage(n); Atomics.store(flag, 0, 1);`;
    const body = `const worker = start(), flag = cells(), heard = [];
      worker.onmessage = ({ data }) => { heard.push(data); while (!Atomics.load(flag, 0)); worker.terminate(); };
      worker.postMessage(flag); await until(() => heard.length > 0); await sleep(50); return heard;`;
    expect(await answer(source, body)).toEqual([0]);
  });
});

test.each([
  ["is terminated", "", "outer.terminate();"],
  ["closes", "close();", "outer.postMessage(0);"],
  ["exits", "process.exit(3);", "outer.postMessage(0);"],
  ["throws", "throw 1;", "outer.postMessage(0); await failure(outer);"],
  [
    "runs out of memory",
    "for (const all = []; ; ) all.push([all.length]);",
    "outer.postMessage(0); await failure(outer);",
  ],
])("a worker that %s takes all beneath it", async (_, last, ending) => {
  const relay = (url) => `start({ permissions: "inherit" }, "${url}").postMessage(await next(self));`;
  const files = {
    "outer.js": `${relay("middle.js")} await next(self); ${last}`,
    "middle.js": relay("worker.js"),
    "worker.js": SPINNER,
  };
  const body = `const outer = start({ permissions: "inherit", memory: 16 }, "outer.js"), pulse = cells();
    outer.postMessage(pulse); await until(() => Atomics.load(pulse, 0) !== 0);
    ${ending} ${STILL} return "still";`;
  expect(await answer(files, body)).toBe("still");
});

test.each([
  ["close()", [1, 2, 3]],
  ["process.exit(3)", [1]],
])("%s lets posted messages arrive, and leaves the run's exit code alone", async (call, expected) => {
  const source = `setTimeout(() => postMessage("later")); postMessage(1); try { ${call}; } finally { postMessage(2); }
    queueMicrotask(() => postMessage(3));`;
  const body = `const worker = start(), heard = []; worker.onmessage = ({ data }) => heard.push(data); worker.postMessage(0);
    await until(() => heard.length >= ${expected.length}); await sleep(50); return heard;`;
  expect(await resultOf(source, body)).toMatchObject({ exitCode: 0, value: expected, stderr: "" });
});

test("an idle worker lives on, whatever ref() and unref() say", async () => {
  const body = `const worker = start(); worker.unref(); await sleep(200); worker.ref(); worker.postMessage(7); return next(worker);`;
  expect(await answer(ECHO, body)).toBe(7);
});

test("a run ends when its value settles, and its workers do nothing after it", async () => {
  const source = `postMessage(0); for (let n = 0; ; n++) await fs.writeFile("count", String(n));`;
  const workspace = await openWithWorkers(source, { maxCapabilityCalls: 1e6 });
  const body = `const worker = start({ permissions: ["write"] }); worker.ref(); await next(worker);
    while (await attempt(() => fs.access("count")) !== "ok") await sleep(5);`;
  expect(await (await workspace.runtime.exec(parent(body))).result()).toMatchObject({ status: "completed" });
  const count = await workspace.fs.readFile("/workspace/count", "utf8");
  await new Promise((resolve) => setTimeout(resolve, 100));
  expect(await workspace.fs.readFile("/workspace/count", "utf8")).toBe(count);
});

test("the run's timeout stops a spinning worker", async () => {
  const result = await resultOf("for (;;);", "await next(start());", {}, { timeoutMs: 300 });
  expect(result.error.message).toMatch(/timed out/);
});

test("maxCpuMs does not count a worker", async () => {
  const source = "for (const end = Date.now() + 1000; Date.now() < end; ); postMessage(7);";
  expect(await answer(source, "return next(start());", { maxCpuMs: 200 })).toBe(7);
});
