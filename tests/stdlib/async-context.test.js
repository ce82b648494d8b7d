const { matchesNode, runGuest } = require("../support/differential.js");
const { lines } = require("../support/lines.js");

const prelude = `
  import { AsyncLocalStorage, AsyncResource } from "node:async_hooks";
  const [store, other] = [new AsyncLocalStorage(), new AsyncLocalStorage()];
  const read = () => store.getStore();
  const via = (schedule) => new Promise((resolve) => schedule(() => resolve(read())));`;

matchesNode(
  "node:async_hooks",
  lines`
    [read(), store.run(1, (a) => [a, read(), store.run(2, read), store.exit(read), read()], "arg"), read()]
    store.run(1, () => other.run(2, () => [read(), other.getStore()]))
    store.run(1, () => Promise.all([setTimeout, setImmediate, queueMicrotask, process.nextTick].map(via)))
    Promise.all([5, 1, 3].map((ms) => store.run(ms, async () => { await via((done) => setTimeout(done, ms)); await 0; return read(); })))
    store.run(1, () => Promise.reject().catch(read).then((seen) => [seen, read()]))
    store.run(1, async () => { const seen = []; for await (const item of (async function* () { yield read(); await 0; yield read(); })()) seen.push(item); return seen; })
    ((made) => store.run("reader", () => made.then(read)))(store.run("maker", () => via(setTimeout)))
    store.run(1, () => { try { store.run(2, () => { throw 0; }); } catch { return read(); } })
    via((done) => setTimeout(() => { store.enterWith("entered"); setTimeout(done); }))
    via((done) => { setTimeout(() => store.enterWith("leaked")); setTimeout(done, 5); })
    ((own) => own.run(1, async () => { await 0; own.disable(); return own.getStore(); }))(new AsyncLocalStorage())
    store.run(2, store.run(1, () => AsyncLocalStorage.bind(read)))
    store.run(2, store.run(1, AsyncLocalStorage.snapshot), (a) => [a, read()], "arg")
    store.run(1, () => new AsyncResource("job")).runInAsyncScope(function (a) { return [this, a, read()]; }, "self", "arg")
    ((bound) => [bound.length, bound.call("self")])(store.run(1, () => AsyncResource.bind(function (a, b) { return [this, read()]; })))
    ((a, b) => [b.asyncId() > a.asyncId(), b.triggerAsyncId(), a.emitDestroy() === a])(new AsyncResource("a"), new AsyncResource("b", { triggerAsyncId: 7 }))
    new AsyncResource()
    AsyncLocalStorage.bind(1)
    store.run(1, 2)
  `,
  { prelude },
);

matchesNode(
  "node:diagnostics_channel",
  lines`
    [dc.channel("a") === dc.channel("a"), dc.channel("a") instanceof dc.Channel, dc.channel("a").name, dc.hasSubscribers("none")]
    dc.channel(1)
    dc.subscribe("a", 1)
    ((log) => { const once = (m, name) => log.push([m, name, dc.unsubscribe("b", once)]); dc.subscribe("b", once); dc.subscribe("b", (m) => log.push(m)); dc.channel("b").publish(1); dc.channel("b").publish(2); return [log, dc.unsubscribe("b", once)]; })([])
    ((c) => { c.bindStore(store, (m) => m + 1); return [c.hasSubscribers, c.runStores(1, function (a) { return [this, a, read()]; }, "self", "arg"), read(), c.unbindStore(store), c.unbindStore(store)]; })(dc.channel("c"))
    traced((t) => t.traceSync((a) => a + 1, { id: 1 }, null, 1))
    traced((t) => t.traceSync(() => { throw "failed"; }))
    traced((t) => t.tracePromise(async () => "done"))
    traced((t) => t.tracePromise(() => Promise.reject("failed")))
    traced((t) => new Promise((resolve) => t.traceCallback((done) => setTimeout(done, 1, null, "done"), 0, {}, null, (_, value) => resolve(value))))
    traced((t) => new Promise((resolve) => t.traceCallback((done) => setTimeout(done, 1, "failed"), -1, {}, null, resolve)))
    traced((t) => t.traceCallback(() => {}, 0, {}, null, 1))
    traced((t) => (t.start.bindStore(store, () => "bound"), t.tracePromise(() => via(setTimeout))))
    dc.tracingChannel("unheard").traceSync(() => 1)
    dc.tracingChannel(1)
    dc.tracingChannel({ start: 1 })
  `,
  {
    prelude: `${prelude}
      const dc = diagnostics_channel;
      let traces = 0;
      async function traced(act) {
        const tracer = dc.tracingChannel("t" + traces++), log = [];
        const handlers = Object.fromEntries(["start", "end", "asyncStart", "asyncEnd", "error"].map(
          (event) => [event, (context, name) => log.push([name, { ...context }])]));
        tracer.subscribe(handlers);
        try { log.push(await act(tracer)); } catch (error) { log.push(error); }
        return [log, tracer.unsubscribe(handlers), tracer.unsubscribe(handlers)];
      }`,
  },
);

matchesNode(
  "node:diagnostics_channel",
  lines`
    ((own) => [own.name, own.getStore(), own.run(2, () => own.getStore())])(new AsyncLocalStorage({ name: "n", defaultValue: 1 }))
    ((scope) => [read(), scope.dispose(), read()])(store.withScope(1))
    ((b, log) => (b.subscribe({ start: (m, n) => log.push(n), end: (m, n) => log.push(n) }), [b.run({}, (a) => log.push(a), null, "arg"), log]))(diagnostics_channel.boundedChannel("b"), [])
  `,
  { prelude, since: 26 },
);

test("a store follows host calls and dynamic imports", async () => {
  const { value } = await runGuest(
    `${prelude} import { echo } from "ws:host"; import fs from "node:fs/promises";
     const calls = [() => echo(1), () => fs.stat("/workspace/missing").catch(() => {}), () => import("node:path")];
     export default () => Promise.all(calls.map((call, n) => store.run(n, async () => { await call(); return read(); })));`,
    { modules: { "ws:host": { echo: async ([given]) => given } } },
  );
  expect(value).toEqual([0, 1, 2]);
});

test("a store entered in one continuation does not reach its neighbour", async () => {
  const { value } = await runGuest(`${prelude}
    export default () => Promise.all([
      (async () => { await 0; store.enterWith("mine"); await 0; return read(); })(),
      (async () => { await 0; return read() ?? "none"; })(),
    ]);`);
  expect(value).toEqual(["mine", "none"]);
});

test("a subscriber that throws fails the run, and not the publisher", async () => {
  const run = runGuest(`import dc from "node:diagnostics_channel";
    dc.subscribe("a", () => { throw new Error("from the subscriber"); });
    try { dc.channel("a").publish(1); } catch {}
    export default () => new Promise((resolve) => setTimeout(resolve, 1));`);
  await expect(run).rejects.toThrow("from the subscriber");
});
