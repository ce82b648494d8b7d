const { saying } = require("../support/failures.js");
const { resultOf, answer } = require("../support/workers.js");

test("Atomics count exactly across workers that hold no permission", async () => {
  const source = `const count = await next(self); for (let n = 0; n < 1e5; n++) Atomics.add(count, 0, 1); postMessage(0);`;
  const body = `const count = cells(), workers = [start(), start(), start()];
    for (const worker of workers) worker.postMessage(count);
    await Promise.all(workers.map(next)); return count[0];`;
  expect(await answer(source, body)).toBe(300_000);
});

test("Atomics.wait blocks a worker until it is notified, and throws at top level under the workers profile", async () => {
  const source = `const gate = await next(self); postMessage([Atomics.wait(gate, 0, 0, 1), Atomics.wait(gate, 0, 0)]);`;
  const body = `const gate = cells(), worker = start(); worker.postMessage(gate);
    const outcomes = next(worker);
    await until(() => Atomics.load(gate, 0) === 0 && worker.queued === 0); await sleep(50);
    const waking = setInterval(() => Atomics.notify(gate, 0), 5);
    return [(await outcomes)[1], (await attempt(() => Atomics.wait(gate, 0, 0, 1))).name];`;
  expect(await answer(source, body, { profile: "workers" })).toEqual(["ok", "TypeError"]);
});

test("Atomics.wait blocks the top level under the node profile, but not past the deadline", async () => {
  expect(await answer("", "return Atomics.wait(cells(), 0, 0, 1);")).toBe("timed-out");
  const { error } = await resultOf("", "Atomics.wait(cells(), 0, 0);", {}, { timeoutMs: 200 });
  expect(error.code).toBe("ERR_TIMEOUT");
});

test("Atomics.waitAsync is woken in both directions, and times out", async () => {
  const source = `const gates = await next(self), { value } = Atomics.waitAsync(gates, 1, 0);
    Atomics.notify(gates, 0); postMessage(await value);`;
  const body = `const gates = cells(2), worker = start(), { value } = Atomics.waitAsync(gates, 0, 0);
    worker.postMessage(gates);
    const mine = await value; Atomics.notify(gates, 1);
    return [mine, await next(worker), await Atomics.waitAsync(gates, 0, 0, 5).value];`;
  expect(await answer(source, body)).toEqual(["ok", "ok", "timed-out"]);
});

test("a worker that ended while it waited is no longer a waiter", async () => {
  const source = `const gate = await next(self); Atomics.waitAsync(gate, 0, 0, 1e6); postMessage(0); Atomics.wait(gate, 0, 0);`;
  // The first loop races notify against the ending. The second gives the ending as long as a busy machine needs.
  const body = `const gate = cells();
    for (let n = 0; n < 20; n++) {
      const worker = start(); worker.postMessage(gate); await next(worker);
      worker.terminate(); if (n % 2) await sleep(20); Atomics.notify(gate, 0);
    }
    for (let pause = 20; ; pause *= 2) {
      const worker = start(); worker.postMessage(gate); await next(worker);
      worker.terminate(); await sleep(pause);
      const woken = Atomics.notify(gate, 0);
      if (woken === 0 || pause > 1000) return woken;
    }`;
  expect(await answer(source, body)).toBe(0);
});

test.each([
  ["fixed", "undefined", "", 8],
  ["growable", "{ maxByteLength: 1 << 20 }", "buffer.grow(1 << 20);", 1 << 20],
])("a %s buffer outlives the worker that made it", async (_, options, growth, length) => {
  const files = {
    "worker.js": `const buffer = new SharedArrayBuffer(8, ${options}); new Uint8Array(buffer)[0] = 7; postMessage(buffer); close();`,
    "user.js": `const buffer = await next(self); ${growth} new Uint8Array(buffer).fill(9, 1); postMessage(0);`,
  };
  const body = `const buffer = await next(start()); await sleep(100);
    const user = start({}, "user.js"); user.postMessage(buffer); await next(user); user.terminate(); await sleep(100);
    const bytes = new Uint8Array(buffer); return [bytes.length, bytes[0], bytes.at(-1)];`;
  expect(await answer(files, body)).toEqual([length, 7, 9]);
});

test("a file gets the bytes that a view has now, after its buffer has grown or shrunk", async () => {
  const body = `const written = async (view) => { await fs.writeFile("a", view); return fs.readFile("a", "utf8"); };
    const shared = new SharedArrayBuffer(1, { maxByteLength: 8 }), following = new Uint8Array(shared, 1);
    shared.grow(3); following.fill(65);
    const own = new ArrayBuffer(1 << 20, { maxByteLength: 1 << 20 }), stranded = new Uint8Array(own, 0, 1 << 20);
    own.resize(1);
    return [await written(following), await written(new Uint8Array(shared, 1, 0)), await written(stranded),
      await written(new DataView(shared, 2))];`;
  expect(await answer({}, body)).toEqual(["AA", "", "", "A"]);
});

test("growing a buffer that came in a message counts toward a ceiling", async () => {
  const source = `const buffer = await next(self); buffer.grow(1 << 28); postMessage(new Uint8Array(buffer).fill(1).length);`;
  const body = `const worker = start({ memory: 16 }); worker.postMessage(new SharedArrayBuffer(0, { maxByteLength: 1 << 28 }));
    return refusal(worker);`;
  expect((await answer(source, body)).message).toMatch(/memory|allocat/i);
});

describe("buffers from one short-lived worker after another", () => {
  const source = "postMessage(new SharedArrayBuffer(8 << 20)); close();";
  const collecting = (use) => {
    const body = `const kept = []; let count = 0;
      const outcome = await attempt(async () => { for (; count < 60; count++) ${use}(await next(start())); });
      return { outcome, count };`;
    return answer(source, body, { maxMemoryMb: 16 });
  };

  test("are bounded when the parent keeps them", async () => {
    const { outcome, count } = await collecting("kept.push");
    expect(outcome).toMatchObject(saying("ERR_WORKER_LIMIT", "too many workers"));
    expect(count).toBeGreaterThanOrEqual(8);
  });

  test("are freed when the parent drops them", async () => {
    expect(await collecting("void ")).toEqual({ outcome: "ok", count: 60 });
  });
});
