// A replay run's order of events, clock and random numbers.
const { expect, sleep, storiesOf } = require("../support/durable.js");

const story = storiesOf(__filename);

const host = { after: ([ms, value]) => sleep(ms, value) };

// Each body gives a value. A replay that gave another would make a call that the journal lacks.
for (const [title, body, expected, options] of [
  [
    "races keep their winners",
    `return [
      await Promise.race([host.after(600, "slow"), host.after(0, "fast")]),
      await Promise.race([host.after(600, "call"), sleep(5, "timer")]),
      await Promise.race([sleep(20_000, "timer"), note("call")]),
    ]`,
    ["fast", "timer", "call"],
  ],
  [
    "answers come one to a turn",
    `const seen = [];
    await Promise.all([1, 2].map((n) => note(n).then(() => seen.push(n)).then().then(() => seen.push(n))));
    return seen`,
    [1, 1, 2, 2],
  ],
  [
    "only answers and timers move the clock, which every reading shares",
    `const [start, origin] = [Date.now(), performance.now()];
    for (let n = 0; n < 3e6; n++);
    const still = Date.now() - start;
    await sleep(40); const fired = Date.now() - start;
    await host.after(30, 0);
    const now = Date.now();
    return [origin, still, fired, now - start >= 65, +new Date() === now, Date() === new Date(now).toString(),
      performance.now() === now - start, performance.timeOrigin === start, now]`,
    [0, 0, 40, true, true, true, true, true, expect.any(Number)],
  ],
  [
    "every kind of timer uses the clock",
    `const timers = await import("node:timers"), promised = await import("node:timers/promises");
    const since = async (wait) => { const start = Date.now(); await wait(); return Date.now() - start; };
    return [
      await since(() => new Promise((resolve) => timers.setTimeout(resolve, 7))),
      await since(() => promised.setTimeout(9)),
      await since(() => new Promise(setImmediate)),
      await since(() => new Promise((resolve) => {
        let n = 0; const timer = setInterval(() => ++n === 3 && resolve(clearInterval(timer)), 5);
      })),
      await since(() => new Promise((resolve) => { AbortSignal.timeout(11).onabort = resolve; sleep(30); })),
    ]`,
    [7, 9, 0, 15, 11],
  ],
  [
    "other clocks repeat",
    `await sleep(5); const os = await import("node:os");
    console.time(); await sleep(3); console.timeEnd();
    return [String(process.hrtime.bigint()), process.hrtime(), process.uptime(), os.uptime(), process.pid,
      new Event("e").timeStamp, performance.mark("m").startTime, new File([], "f").lastModified,
      new Intl.DateTimeFormat("en", { second: "numeric", fractionalSecondDigits: 3 }).format()]`,
  ],
  [
    "what a guest can measure of itself repeats",
    `for (let n = 0; n < 3e6; n++);
    return [process.cpuUsage?.(), process.memoryUsage?.(), (await import("node:os")).freemem()]`,
  ],
  [
    "random numbers repeat",
    `const { randomBytes, randomInt, randomUUID } = await import("node:crypto");
    return [Math.random(), [...crypto.getRandomValues(new Uint32Array(2))], crypto.randomUUID(),
      randomBytes(8).toString("hex"), randomInt(1e9), randomUUID(), fs.mkdtempSync("/tmp/a"), fs.mkdtempSync("a")]`,
  ],
  [
    "MessageChannel keeps its order among timers and calls",
    `const { port1, port2 } = new MessageChannel(), seen = [];
    port2.onmessage = ({ data }) => seen.push(data);
    await Promise.all([1, 2, 3].flatMap((n) => [sleep(n), note(n)].map((done) => done.then(() => {
      seen.push("event"); port1.postMessage(n);
    }))));
    await sleep(5); port1.close();
    return [seen.length, seen]`,
    [12, expect.any(Array)],
  ],
  [
    "a context of node:vm has the run's clock and random numbers",
    `const vm = await import("node:vm"); await sleep(5);
    const [now, made, random] = vm.runInNewContext("[Date.now(), +new Date(), Math.random()]");
    return [now === Date.now(), made === now, random]`,
    [true, true, expect.any(Number)],
  ],
  [
    "zlib streams, digests and WebAssembly keep their order",
    `const zlib = await import("node:zlib"), { pipeline } = await import("node:stream/promises"), seen = [];
    fs.writeFileSync("plain", "abc".repeat(99_999));
    await Promise.all([
      pipeline(fs.createReadStream("plain"), zlib.createGzip(), zlib.createGunzip(), fs.createWriteStream("copy")),
      new Response(new Blob(["abc"]).stream().pipeThrough(new CompressionStream("gzip"))).arrayBuffer(),
      crypto.subtle.digest("SHA-256", new Uint8Array(999_999)), sleep(1), sleep(4), note(1),
      WebAssembly.compile(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0])),
    ].map((done, index) => done.then(() => seen.push([index, Date.now()]))));
    return [fs.statSync("copy").size, seen]`,
    [299_997, expect.any(Array)],
  ],
  [
    "TZ holds, from env or from the guest",
    `const offsets = [new Date().getTimezoneOffset()], start = Date.now();
    process.env.TZ = "Asia/Kolkata"; offsets.push(new Date().getTimezoneOffset());
    for (let n = 0; n < 3e6; n++);
    return [offsets, Date.now() - start, new Date() - start, Date().includes("+0530"), new Date() instanceof Date,
      new Intl.DateTimeFormat("en", { second: "numeric", fractionalSecondDigits: 3 }).format()]`,
    [[-540, -330], 0, 0, true, true, expect.any(String)],
    { env: { TZ: "Asia/Tokyo" } },
  ],
  [
    "stdin is read again",
    `const lines = [];
    for await (const line of (await import("node:readline")).createInterface(process.stdin)) lines.push(await note(line));
    return lines`,
    ["a", "b"],
    { stdin: "a\nb\n" },
  ],
]) {
  story(
    title,
    (app) => {
      app.open({ host });
      const source = `export default async () => {
        const value = await (async () => { ${body} })();
        await host.noteUnsafely(value); await stall(); return value;
      }`;
      return app.startAndStall(source, options);
    },
    async (app) => {
      app.open({ host: { after: ([, value]) => value } });
      const value = await app.value();
      expect(app.noted("noteUnsafely")).toEqual([value]);
      if (expected) expect(value).toEqual(expected);
    },
  );
}

story("the clock starts at the run's start, and random numbers differ between runs", async (app) => {
  const values = [];
  for (const id of ["a", "b"]) {
    const before = Date.now();
    await app.start("return [Date.now(), Math.random(), crypto.randomUUID()]", { id });
    const [start, ...random] = await app.value(id);
    expect(start).toBeGreaterThanOrEqual(before);
    expect(start).toBeLessThanOrEqual(Date.now());
    values.push(...random);
  }
  expect(new Set(values).size).toBe(4);
});

story.alone(
  "a timer that had fired does not wait again, and one that had not waits out the rest",
  (app) =>
    app.startAndStall(`const late = sleep(4500).then(() => performance.now()); await sleep(3000);
      await Promise.all([stall(), late.then(note)]);`),
  async (app) => {
    const times = { resumed: Date.now() };
    const timed = (name) => () => {
      times[name] = Date.now();
      return null;
    };
    // With this answer withheld, the clock stays where the first timer left it.
    const stall = () => sleep(1200, timed("caughtUp")());
    app.open({ host: { stall, note: timed("fired") } });
    await app.value();
    expect(times.caughtUp - times.resumed).toBeLessThan(3000);
    expect(times.fired - times.caughtUp).toBeGreaterThan(1000);
  },
);

story("a replay run cannot start a worker or a child process", async (app) => {
  app.open({ permissions: ["workers", "imports", "run"] });
  await app.write("worker.js", "postMessage(1)");
  await app.start(`import { Command } from "runtime:system";
    const attempts = [
      () => new Promise((onmessage, onerror) => Object.assign(new Worker("./worker.js"), { onmessage, onerror })),
      () => new Command("true").output(),
    ];
    const messages = [];
    for (const attempt of attempts) try { await attempt(); } catch (error) { messages.push(error.message); }
    return messages;`);
  expect(await app.value()).toEqual(Array(2).fill(expect.stringContaining("replay")));
});
