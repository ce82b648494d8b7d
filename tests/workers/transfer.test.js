const { answer, ECHO, resultOf } = require("../support/workers.js");

describe("an ArrayBuffer", () => {
  const BOUNCE = "onmessage = ({ data }) => postMessage(data, [data]);";

  test.each(["[buffer]", "{ transfer: [buffer] }"])("is detached by %s", async (transfer) => {
    const body = `const worker = start(), { buffer } = Uint8Array.of(1, 2);
      worker.postMessage(buffer, ${transfer});
      const again = await attempt(() => worker.postMessage(buffer, [buffer]));
      return [buffer.byteLength, again.name, ...new Uint8Array(await next(worker))];`;
    expect(await answer(BOUNCE, body)).toEqual([0, "DataCloneError", 1, 2]);
  });

  test("stays resizable", async () => {
    const body = `const worker = start(), buffer = new ArrayBuffer(2, { maxByteLength: 8 });
      new Uint8Array(buffer).fill(7); worker.postMessage(buffer, [buffer]);
      const back = await next(worker); back.resize(3);
      return [buffer.byteLength, back.maxByteLength, ...new Uint8Array(back)];`;
    expect(await answer(BOUNCE, body)).toEqual([0, 8, 7, 7, 0]);
  });

  test.each([
    ["fixed", "undefined"],
    ["resizable", "{ maxByteLength: 15 << 20 }"],
  ])("of nearly half the ceiling goes back and forth, %s", async (_, options) => {
    const body = `const worker = start(); let buffer = new ArrayBuffer(14 << 20, ${options});
      new Uint8Array(buffer).fill(7);
      for (let n = 0; n < 5; n++) { worker.postMessage(buffer, [buffer]); buffer = await next(worker); }
      return [buffer.byteLength, new Uint8Array(buffer).at(-1)];`;
    expect(await answer(BOUNCE, body, { maxMemoryMb: 32 })).toEqual([14 << 20, 7]);
  });
});

describe("a MessagePort", () => {
  test("moves with its queued messages, and is listed in event.ports", async () => {
    const source = `onmessage = async ({ data, ports }) => ports[0].postMessage([data.port === ports[0], await take(ports[0], 3)]);`;
    const body = `const { port1, port2 } = new MessageChannel();
      port1.postMessage(1); port1.postMessage(2);
      start().postMessage({ port: port2 }, [port2]);
      port1.postMessage(3); port2.postMessage("from a port that has left");
      return next(port1);`;
    expect(await answer(source, body)).toEqual([true, [1, 2, 3]]);
  });

  test("joins two workers", async () => {
    const source = `const port = await next(self); port.postMessage(name); postMessage(await next(port));`;
    const body = `const { port1, port2 } = new MessageChannel(), [a, b] = [start({ name: "a" }), start({ name: "b" })];
      a.postMessage(port1, [port1]); b.postMessage(port2, [port2]);
      return Promise.all([next(a), next(b)]);`;
    expect(await answer(source, body)).toEqual(["b", "a"]);
  });

  test.each([
    "port1.postMessage(port2)",
    "port1.postMessage(0, [port1])",
    "port1.postMessage(0, [port2, port2])",
  ])("refuses %s", async (call) => {
    const body = `const { port1, port2 } = new MessageChannel(); return attempt(() => ${call});`;
    expect(await answer({}, body)).toMatchObject({ name: "DataCloneError" });
  });

  test.each([
    ["its holder ends", "worker.postMessage(port2, [port2]); await next(worker); worker.terminate();"],
    ["its message is never taken", "worker.postMessage(port2, [port2]); worker.terminate();"],
    ["it is posted to an ended worker", "worker.terminate(); worker.postMessage(port2, [port2]);"],
  ])("closes when %s", async (_, steps) => {
    const body = `const worker = start(), { port1, port2 } = new MessageChannel(), closed = event(port1, "close");
      port1.start(); ${steps} return (await closed).type;`;
    expect(await answer("onmessage = () => postMessage(0);", body)).toBe("close");
  });

  test("that is moved and started over and over delivers each message once", async () => {
    const body = `let { port1, port2 } = new MessageChannel();
      for (let n = 0; n < 10000; n++) port1.postMessage(n);
      for (let n = 0; n < 10000; n++) (port2 = structuredClone(port2, { transfer: [port2] })).start();
      const all = await take(port2, 10000);
      port1.postMessage("last");
      return [all.every((n, index) => n === index), await next(port2)];`;
    expect(await answer({}, body)).toEqual([true, "last"]);
  });
});

describe("a web stream", () => {
  test("that is readable is locked, and read only as fast as the worker asks", async () => {
    const source = `const reader = (await next(self)).stream.getReader();
      postMessage([(await reader.read()).value, (await reader.read()).value]);
      await next(self); await reader.cancel("enough");`;
    const body = `let made = 0, reason;
      const stream = new ReadableStream({ pull: (controller) => controller.enqueue(made++), cancel(why) { reason = why; } });
      const worker = start(); worker.postMessage({ stream }, [stream]);
      const [isLocked, chunks] = [stream.locked, await next(worker)];
      await sleep(100); worker.postMessage(0); await until(() => reason);
      return [isLocked, chunks, made < 8, reason];`;
    expect(await answer(source, body)).toEqual([true, [0, 1], true, "enough"]);
  });

  test("that is writable holds the worker back until the sink is ready", async () => {
    const source = `const { stream, written } = await next(self), writer = stream.getWriter();
      for (let n = 0; n < 20; n++) { await writer.write(n); Atomics.add(written, 0, 1); }
      await writer.close();`;
    const body = `const written = cells(), all = []; let isOpen = false, isClosed = false;
      const stream = new WritableStream({ async write(n) { all.push(n); await until(() => isOpen); }, close() { isClosed = true; } });
      start().postMessage({ stream, written }, [stream]);
      await until(() => all.length > 0); await sleep(100);
      const early = Atomics.load(written, 0); isOpen = true;
      await until(() => isClosed);
      return [early < 6, all];`;
    expect(await answer(source, body)).toEqual([true, [...Array(20).keys()]]);
  });

  test("that transforms works from the other side", async () => {
    const source = `const stream = new TransformStream({ transform: (text, out) => out.enqueue(text + "!") }); postMessage(stream, [stream]);`;
    const body = `const all = [];
      for await (const text of ReadableStream.from(["a", "b"]).pipeThrough(await next(start()))) all.push(text);
      return all;`;
    expect(await answer(source, body)).toEqual(["a!", "b!"]);
  });

  test("fails when the worker that feeds it ends", async () => {
    const source = "const stream = new ReadableStream(); postMessage(stream, [stream]);";
    const body = `const worker = start(), stream = await next(worker); worker.terminate();
      return attempt(() => stream.getReader().read());`;
    expect(await answer(source, body)).toMatchObject({ name: "TypeError" });
  });

  test("is canceled when no worker is left to take it", async () => {
    const body = `let reason; const stream = new ReadableStream({ cancel(why) { reason = why; } }), worker = start();
      worker.postMessage(stream, [stream]); worker.terminate();
      await until(() => reason); return reason.name;`;
    expect(await resultOf(ECHO, body)).toMatchObject({ value: "TypeError", stderr: "" });
  });
});
