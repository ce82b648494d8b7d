const { returned } = require("../support/guest.js");
const { answer, ECHO, openWithWorkers, parent } = require("../support/workers.js");

/** What `check` makes of `value`, once that has been to a worker and back as `data`. */
const echoed = (value, check) =>
  answer(
    ECHO,
    `const worker = start(); worker.postMessage(${value}); const data = await next(worker); return ${check};`,
  );

test.each([
  ["undefined", "typeof data", "undefined"],
  [`"a\\ud800"`, "escape(data)", "a%uD800"],
  ["new Map([[1, new Set([2])]])", "[...data.get(1)]", [2]],
  ["new Date(7)", "data.getTime()", 7],
  ["/a/gi", "[data.source, data.flags]", ["a", "gi"]],
  ["2n ** 70n", "data === 2n ** 70n", true],
  ["Float64Array.of(1, 2, 3).subarray(1)", "[data.constructor.name, ...data]", ["Float64Array", 2, 3]],
  [
    `new RangeError("no", { cause: 7 })`,
    "[data instanceof RangeError, data.message, data.cause]",
    [true, "no", 7],
  ],
  ["((a) => (a.a = a))({})", "data.a === data", true],
  [
    `new Blob(["é"], { type: "a/b" })`,
    "[data instanceof Blob, data.type, await data.text()]",
    [true, "a/b", "é"],
  ],
  [`new File(["é"], "a.txt")`, "[data.name, await data.text()]", ["a.txt", "é"]],
])("%s survives", async (value, check, expected) => {
  expect(await echoed(value, check)).toEqual(expected);
});

test("a CryptoKey works in a worker, and stays unextractable", async () => {
  const source = `const key = await next(self);
    postMessage([await crypto.subtle.sign("HMAC", key, Uint8Array.of(1)), await attempt(() => crypto.subtle.exportKey("raw", key))]);`;
  const body = `const key = await crypto.subtle.generateKey({ name: "HMAC", hash: "SHA-256" }, false, ["sign", "verify"]);
    const worker = start(); worker.postMessage(key);
    const [signature, exported] = await next(worker);
    return [await crypto.subtle.verify("HMAC", key, signature, Uint8Array.of(1)), exported.message];`;
  expect(await answer(source, body)).toEqual([true, expect.stringContaining("extractable")]);
});

test("a function throws DataCloneError, and nothing is sent or detached", async () => {
  const body = `const worker = start(), buffer = new ArrayBuffer(8);
    const error = await attempt(() => worker.postMessage({ buffer, run() {} }, [buffer]));
    worker.postMessage("next");
    return [error.name, buffer.byteLength, await next(worker)];`;
  expect(await answer(ECHO, body)).toEqual(["DataCloneError", 8, "next"]);
});

test("a message that cannot be rebuilt fires messageerror, and the next one arrives", async () => {
  const source = "onmessage = onmessageerror = ({ type }) => postMessage(type);";
  const body = `const worker = start({ memory: 8 });
    worker.postMessage(new SharedArrayBuffer(24 << 20, { maxByteLength: 32 << 20 })); worker.postMessage(1);
    return take(worker, 2);`;
  expect(await answer(source, body)).toEqual(["messageerror", "message"]);
});

test("a message too large for a worker ends that worker alone", async () => {
  const body = `const worker = start({ memory: 8 }); worker.postMessage(new Uint8Array(24 << 20)); return refusal(worker);`;
  expect(await answer(ECHO, body)).toMatchObject({ code: "ERR_WORKER_OUT_OF_MEMORY" });
});

test("early messages wait for the module to finish, and keep their order", async () => {
  const source = `let isReady = false; onmessage = ({ data }) => postMessage(isReady && data); await sleep(30); isReady = true;`;
  const body = `const worker = start(); for (let n = 0; n < 500; n++) worker.postMessage(n); return take(worker, 500);`;
  expect(await answer(source, body)).toEqual([...Array(500).keys()]);
});

test("a module that awaits a message gets it, even while it has a worker of its own", async () => {
  const files = {
    "worker.js": ECHO,
    "outer.js": "const inner = start(); inner.postMessage(await next(self)); postMessage(await next(inner));",
  };
  const body = `const outer = start({ permissions: "inherit" }, "outer.js"); outer.postMessage(7); return next(outer);`;
  expect(await answer(files, body)).toBe(7);
});

test("a deep queue drops nothing and counts toward no call limit", async () => {
  const source = `let count = 0; addEventListener("message", ({ data }) => { if (data === count && ++count === 30000) postMessage(count); });`;
  const body = `const worker = start(); for (let n = 0; n < 30000; n++) worker.postMessage(n); return next(worker);`;
  expect(await answer(source, body, { maxCapabilityCalls: 1, maxCapabilityRequestBytes: 1024 })).toBe(30_000);
});

test("posting to an ended worker does nothing", async () => {
  const body = `const [failed, stopped] = [start(), start()];
    stopped.terminate(); await failure(failed);
    return [failed, stopped].map((worker) => [worker.postMessage(1) === undefined, worker.queued]);`;
  expect(await answer("throw 1;", body)).toEqual(Array(2).fill([true, 0]));
});

describe("queued", () => {
  test("counts what the worker has not taken, and is 0 after terminate()", async () => {
    const source = `onmessage = ({ data }) => { postMessage(0); Atomics.wait(data, 0, 0); };`;
    const body = `const worker = start(), gates = [cells(), cells(), cells()], seen = [worker.queued];
      for (const gate of gates) worker.postMessage(gate);
      seen.push(worker.queued);
      await next(worker); seen.push(worker.queued);
      Atomics.store(gates[0], 0, 1); Atomics.notify(gates[0], 0);
      await next(worker); seen.push(worker.queued);
      worker.terminate();
      return [...seen, worker.queued];`;
    expect(await answer(source, body)).toEqual([0, 3, 2, 1, 0]);
  });

  test("counts what the parent has not taken", async () => {
    const source = `postMessage(0); const count = await next(self);
      postMessage(1); postMessage(2); Atomics.store(count, 0, self.queued);
      await next(self); postMessage(self.queued);`;
    const body = `const worker = start(), count = cells();
      await next(worker); worker.postMessage(count);
      while (Atomics.load(count, 0) === 0);
      await take(worker, 2); worker.postMessage(0);
      return [count[0], await next(worker)];`;
    expect(await answer(source, body)).toEqual([2, 0]);
  });
});

describe("a BroadcastChannel", () => {
  test("reaches the other open channels of its name, in every agent", async () => {
    const source = `const channel = new BroadcastChannel("a"); channel.onmessage = ({ data }) => postMessage(data); postMessage("ready");`;
    const body = `const workers = [start(), start()], heard = [];
      await Promise.all(workers.map(next));
      const [sender, closed, other, near] = ["a", "a", "b", "a"].map((name) => new BroadcastChannel(name));
      for (const channel of [sender, closed, other]) channel.onmessage = () => heard.push(channel.name);
      closed.close(); sender.postMessage({ n: 7 });
      return [await Promise.all([...workers, near].map(next)), heard, (await attempt(() => closed.postMessage(1))).name];`;
    expect(await answer(source, body)).toEqual([Array(3).fill({ n: 7 }), [], "InvalidStateError"]);
  });

  test("does not reach another run", async () => {
    const workspace = await openWithWorkers({});
    const source =
      parent(`const [out, back] = [new BroadcastChannel("a"), new BroadcastChannel("a")], heard = new Set();
      back.onmessage = ({ data }) => heard.add(data);
      await fs.writeFile(input, "");
      while ((await fs.readdir(".")).length < 2) await sleep(10);
      for (let n = 0; n < 10; n++) { out.postMessage(input); await sleep(10); }
      return [...heard];`);
    const heard = await Promise.all(["x", "y"].map((input) => returned(workspace, source, { input })));
    expect(heard).toEqual([["x"], ["y"]]);
  });
});
