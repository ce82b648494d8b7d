// The call log in a run's result, and the spans around host functions.
const { once } = require("node:events");
const http = require("node:http");
const { context, trace } = require("@opentelemetry/api");
const { AsyncLocalStorageContextManager } = require("@opentelemetry/context-async-hooks");
const {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} = require("@opentelemetry/sdk-trace-base");
const { Workspace, WorkerJavaScriptBackend, defineFunction } = require("workcell");

const opened = [];
afterEach(() => Promise.all(opened.splice(0).map((workspace) => workspace.close())));

const input = { type: "object", properties: { order: { type: "number" } } };
const shop = {
  echo: ([value]) => value ?? null,
  slow: () => new Promise((resolve) => setTimeout(resolve, 30, null)),
  fail: ([text]) => Promise.reject(Object.assign(new Error(`No ${text}`), { code: "E_SHOP" })),
  hang: (_, { signal }) => once(signal, "abort").then(() => null),
  look: defineFunction({ description: "Looks.", input, readOnly: true, execute: () => 1 }),
  refund: defineFunction({ description: "Refunds.", input, execute: () => 1 }),
};

function open({ modules, ...options } = {}, workspaceOptions = {}) {
  const isolation = process.env.WORKCELL_TEST_ISOLATION;
  const backend = new WorkerJavaScriptBackend({
    isolation,
    modules: { "ws:shop": shop, ...modules },
    ...options,
  });
  opened.push(new Workspace({ backends: [backend], ...workspaceOptions }));
  return opened.at(-1).runtime;
}

async function run(runtime, source, options) {
  const prelude = 'import * as shop from "ws:shop"; const quietly = (call) => call.catch(() => {});';
  return await (await runtime.exec(`${prelude}\n${source}`, { encoding: "utf8", ...options })).result();
}

const summary = ({ calls }) => calls.map(({ name, outcome, code }) => [name, outcome, code]);

const EVERY_OUTCOME = `
  await shop.slow("private");
  await quietly(shop.fail("private"));
  await quietly(shop.look({ order: "private" }));
  await quietly(shop.refund({ order: 1 }));
  quietly(shop.hang("private"));
  await shop.echo();
  process.exit(3);`;

const OUTCOMES = [
  ["ws:shop.slow", "ok", undefined],
  ["ws:shop.fail", "error", "E_SHOP"],
  ["ws:shop.look", "invalid", "ERR_INVALID_ARGUMENTS"],
  ["ws:shop.refund", "denied", "EACCES"],
  ["ws:shop.hang", "aborted", "ERR_RUN_ENDED"],
  ["ws:shop.echo", "ok", undefined],
];

test.each(["fail", "replay"])(
  "calls are listed in order with their outcomes, and stored (%s)",
  async (onInterrupt) => {
    const runtime = open({ access: "read", onInterrupt });
    const before = Date.now();
    const result = await run(runtime, EVERY_OUTCOME, { id: "job" });
    expect(summary(result)).toEqual(OUTCOMES);
    const [slow, next] = result.calls;
    expect(slow.args).toBe('["private"]');
    expect(slow.startedAt).toBeGreaterThanOrEqual(before);
    expect(slow.durationMs).toBeGreaterThan(25);
    expect(next.startedAt + 1).toBeGreaterThanOrEqual(slow.startedAt + slow.durationMs);
    expect(result).not.toHaveProperty("callsDropped");
    expect((await (await runtime.getExec("job")).result()).calls).toEqual(result.calls);
  },
);

test("a run that times out keeps its log, with what the gate refused", async () => {
  const source = "await shop.echo(); await quietly(fetch('http://a.test/')); await shop.hang();";
  expect(summary(await run(open(), source, { timeoutMs: 3000 }))).toEqual([
    ["ws:shop.echo", "ok", undefined],
    ["fetch", "denied", "ERR_NO_NETWORK"],
    ["ws:shop.hang", "aborted", "ERR_TIMEOUT"],
  ]);
});

test.each(["fail", "replay"])(
  "a request shows its method and its URL, but no query (%s)",
  async (onInterrupt) => {
    const server = http.createServer((_, response) => response.writeHead(404).end());
    await once(server.listen(0, "127.0.0.1"), "listening");
    const host = `127.0.0.1:${server.address().port}`;
    const result = await run(
      open({ onInterrupt, egress: { mode: "direct", allow: [host] } }),
      `await shop.echo(); await fetch("http://${host}/a?key=private#b", { method: "PUT", body: "private" });`,
    );
    server.close();
    expect(result.calls).toMatchObject([
      { name: "ws:shop.echo", args: "[]" },
      { name: "fetch", outcome: "ok", args: JSON.stringify(["PUT", `http://${host}/a`]) },
    ]);
  },
);

test("arguments are cut between characters, and calls past 1,000 are counted", async () => {
  const source = 'await shop.echo("€".repeat(5000)); for (let n = 0; n < 1004; n++) await shop.echo(n);';
  const { calls, callsDropped } = await run(open(), source);
  expect(calls[0].args).toBe(`["${"€".repeat(340)}`);
  expect([calls.length, calls.at(-1).args, callsDropped]).toEqual([1000, "[998]", 5]);
});

test("callLog: false keeps none", async () => {
  expect(await run(open({ callLog: false }), "await shop.echo(1)")).toMatchObject({ exitCode: 0, calls: [] });
});

test("each host function runs in a span under the caller's, which holds no argument", async () => {
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  const exporter = new InMemorySpanExporter();
  const tracer = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).getTracer(
    "test",
  );
  const inSpan = (name, attributes, work) =>
    tracer.startActiveSpan(name, { attributes }, (span) =>
      work(span)
        .catch((error) => span.recordException(error))
        .finally(() => span.end()),
    );
  const modules = { "ws:inner": { active: () => trace.getActiveSpan().name } };
  const runtime = open({ access: "read", modules }, { observer: { span: inSpan } });
  const [, other] = await Promise.all([
    inSpan("first", {}, () => run(runtime, EVERY_OUTCOME, { id: "first" })),
    inSpan("other", {}, () => run(runtime, 'return (await import("ws:inner")).active()', { id: "other" })),
  ]);
  context.disable();
  expect(other.value).toBe("workspace.runtime.call");

  const spans = exporter.getFinishedSpans();
  const under = (parent) => {
    const { spanId } = spans.find(({ name }) => name === parent).spanContext();
    return spans
      .filter((span) => span.name === "workspace.runtime.call" && span.parentSpanContext.spanId === spanId)
      .map(({ attributes }) => attributes);
  };
  const attributesOf = (id, [name, outcome]) =>
    expect.objectContaining({
      "workspace.runtime.id": id,
      "gen_ai.tool.name": name,
      "workspace.call.outcome": outcome,
    });
  expect(under("first")).toHaveLength(OUTCOMES.length);
  expect(under("first")).toEqual(expect.arrayContaining(OUTCOMES.map((call) => attributesOf("first", call))));
  expect(under("other")).toEqual([attributesOf("other", ["ws:inner.active", "ok"])]);
  expect(JSON.stringify(spans.map(({ attributes, events }) => [attributes, events]))).not.toContain(
    "private",
  );
});

test("an observer that fails does not fail the call", async () => {
  const logged = jest.spyOn(console, "error").mockImplementation(() => {});
  const span = (name, _, work) =>
    name === "workspace.runtime.call" ? Promise.reject(new Error("No tracer.")) : work({ setAttribute() {} });
  expect((await run(open({}, { observer: { span } }), "return shop.echo(7)")).value).toBe(7);
  expect(logged).toHaveBeenCalledTimes(1);
  logged.mockRestore();
});
