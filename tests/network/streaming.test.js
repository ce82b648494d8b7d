const { once } = require("node:events");
const { Readable, pipeline } = require("node:stream");
const { setTimeout: sleep } = require("node:timers/promises");
const { closed, direct, echo, guest, serve } = require("../support/servers.js");

const MIB = 1 << 20;

/** Far more than the buffers of two sockets hold. */
const BUFFERED_AT_MOST = 64 * MIB;

/** Resolves with a count once it has stopped growing, or has passed what buffers could explain. */
async function settled(count) {
  for (let last = -1; count() !== last && count() < BUFFERED_AT_MOST; await sleep(100)) last = count();
  return count();
}

describe.each([
  ["direct", direct],
  ["through a gateway", () => ({ globalOutbound: { fetch: (request) => fetch(request) } })],
])("%s", (_, optionsFor) => {
  test("both bodies flow at once", async () => {
    const server = await serve((request, response) => request.pipe(response));
    const body = `const { readable, writable } = new TransformStream(), writer = writable.getWriter();
      writer.write(Uint8Array.of(1));
      const reader = (await fetch(input, { method: "POST", body: readable, duplex: "half" })).body.getReader();
      const first = await reader.read();
      writer.write(Uint8Array.of(2));
      const second = await reader.read();
      writer.close();
      return [...first.value, ...second.value, (await reader.read()).done];`;
    expect(await guest(optionsFor(server), body, server.url)).toEqual([1, 2, true]);
  });

  test("a large body arrives whole, both ways", async () => {
    const server = await serve(async (request, response) =>
      response.end(Buffer.concat(await request.toArray())),
    );
    const body = `const sent = Uint8Array.from({ length: 3_000_001 }, (_, index) => index % 251);
      const received = await (await fetch(input, { method: "POST", body: sent })).bytes();
      return [received.length, received.every((byte, index) => byte === sent[index])];`;
    expect(await guest(optionsFor(server), body, server.url)).toEqual([3_000_001, true]);
  });

  test("a download waits for its reader", async () => {
    let produced = 0;
    function* endless() {
      for (; ; produced += MIB) yield Buffer.alloc(MIB);
    }
    const server = await serve(async ({ url }, response) => {
      if (url === "/count") response.end(`${await settled(() => produced)}`);
      else pipeline(Readable.from(endless(), { objectMode: false }), response, () => {});
    });
    const body = `await (await fetch(input)).body.getReader().read(); return (await fetch(input + "/count")).json();`;
    expect(await guest(optionsFor(server), body, server.url)).toBeLessThan(BUFFERED_AT_MOST);
  });

  test("an upload waits for the server", async () => {
    const server = await serve(() => {});
    const body = `let produced = 0;
      async function* endless() { for (;; produced += ${MIB}) yield new Uint8Array(${MIB}); }
      fetch(input, { method: "POST", body: endless(), duplex: "half" });
      for (let last = -1; produced === 0 || (produced !== last && produced < ${BUFFERED_AT_MOST}); ) {
        last = produced;
        await new Promise((resolve) => setTimeout(resolve, 100));
      }
      return produced;`;
    const options = { ...optionsFor(server), profile: "workers" };
    // Node's own fetch reads ahead without limit, so this gateway takes the server's place.
    if (options.globalOutbound) {
      options.globalOutbound.fetch = async ({ body: upload, signal }) => {
        const reader = upload.getReader();
        for (let size = 0; size <= MIB; ) size += (await reader.read()).value.length;
        await once(signal, "abort");
      };
    }
    expect(await guest(options, body, server.url)).toBeLessThan(BUFFERED_AT_MOST);
  });

  test("an upload that fails rejects the request", async () => {
    const server = await serve();
    const body = `async function* failing() { yield "a"; throw new Error("no more"); }
      return outcome(fetch(input, { method: "POST", body: failing(), duplex: "half" }));`;
    expect(await guest(optionsFor(server), body, server.url)).toMatchObject({
      name: "TypeError",
      cause: "no more",
    });
  });

  test.each([
    [
      "an abort",
      `const text = outcome(response.text()); controller.abort(); seen = (await text).name`,
      "AbortError",
    ],
    ["a cancelled body", "await response.body.cancel(); seen = response.bodyUsed", true],
  ])("%s closes the connection while the run goes on", async (_, statement, expected) => {
    let first;
    const server = await serve(async (_, response) => {
      if (first) return closed(first).then(() => response.end());
      first = response;
      response.write("part");
    });
    const body = `const controller = new AbortController(), response = await fetch(input, controller);
      let seen; ${statement}; await fetch(input); return seen;`;
    expect(await guest(optionsFor(server), body, server.url)).toBe(expected);
  });

  test("a signal rejects with its reason, and an aborted one sends nothing", async () => {
    const [silent, unused] = [await serve(() => {}), await serve()];
    const body = `return [(await outcome(fetch(input[0], { signal: AbortSignal.timeout(20) }))).name,
      await fetch(input[1], { signal: AbortSignal.abort("why") }).catch((reason) => reason)];`;
    expect(await guest(optionsFor(silent, unused), body, [silent.url, unused.url])).toEqual([
      "TimeoutError",
      "why",
    ]);
    expect(unused.sockets).toHaveLength(0);
  });

  test("the end of the run aborts what is open", async () => {
    const responses = [];
    const server = await serve((_, response) => {
      if (responses.push(response) === 2) response.write("part");
    });
    const body = "await Promise.race([fetch(input), fetch(input)]); return 1;";
    expect(await guest({ ...optionsFor(server), profile: "workers" }, body, server.url)).toBe(1);
    await Promise.all(responses.map(closed));
  });

  test("any number of requests take turns, even if no body is read until all have answered", async () => {
    let [active, most] = [0, 0];
    const server = await serve(async (request, response) => {
      most = Math.max(most, ++active);
      await sleep(5);
      active--;
      echo(request, response);
    });
    const body = `const responses = await Promise.all(Array.from({ length: 300 }, (_, n) => fetch(input + "/" + n)));
      return Promise.all(responses.map(async (response) => (await response.json()).path));`;
    expect(await guest(optionsFor(server), body, server.url)).toEqual(
      Array.from({ length: 300 }, (_, n) => `/${n}`),
    );
    expect(most).toBeLessThanOrEqual(64);
  });

  test("aborted requests give up their turns", async () => {
    const server = await serve(({ url }, response) => url === "/last" && response.end());
    const body = `const controller = new AbortController();
      const all = Array.from({ length: 200 }, () => outcome(fetch(input, controller)));
      controller.abort();
      return [[...new Set((await Promise.all(all)).map(({ name }) => name))], (await fetch(input + "/last")).ok];`;
    expect(await guest(optionsFor(server), body, server.url)).toEqual([["AbortError"], true]);
  });
});
