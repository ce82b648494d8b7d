// Everything that the standard library promises is there. Other files test how it behaves.
const { readdirSync } = require("node:fs");
const { join } = require("node:path");
const { hasNodeExports } = require("../support/differential.js");
const { evaluate, open, run } = require("../support/guest.js");

const words = (text) => text.trim().split(/\s+/);

const MODULES = words(`
  assert assert/strict async_hooks buffer crypto diagnostics_channel events path path/posix path/win32
  querystring stream stream/consumers stream/promises stream/web string_decoder timers timers/promises
  url util util/types zlib console os perf_hooks punycode readline readline/promises test tty vm http https
  worker_threads`);
/** These are workcell's own, and have only part of what Node's have. */
const OWN_MODULES = ["fs", "fs/promises", "process", "constants", "module"];

const FUNCTIONS = words(`
  SharedArrayBuffer setTimeout setInterval setImmediate clearTimeout clearInterval clearImmediate
  queueMicrotask structuredClone atob btoa TextEncoder TextDecoder URL URLSearchParams
  Event CustomEvent ErrorEvent MessageEvent EventTarget AbortController AbortSignal DOMException
  ReadableStream ReadableStreamDefaultReader ReadableStreamDefaultController ReadableStreamBYOBReader
  ReadableStreamBYOBRequest ReadableByteStreamController WritableStream WritableStreamDefaultWriter
  WritableStreamDefaultController TransformStream TransformStreamDefaultController
  ByteLengthQueuingStrategy CountQueuingStrategy TextEncoderStream TextDecoderStream
  CompressionStream DecompressionStream Blob File FormData Headers Request Response fetch Buffer
  Worker MessageChannel MessagePort BroadcastChannel`);
const OBJECTS = words(
  "Atomics Intl WebAssembly console process crypto crypto.subtle performance navigator self global",
);
const ABSENT = words("require module __dirname Temporal Date.prototype.toTemporalInstant");

for (const name of MODULES) hasNodeExports(`node:${name}`);

test("a guest can import the modules that are compared with Node's, and none of their private parts", async () => {
  const names = readdirSync(join(__dirname, "../../js/guest"), { recursive: true })
    .filter((file) => file.endsWith(".ts"))
    .map((file) => file.replace("/", ":").replace(/\.ts$/, ""));
  const workspace = open();
  const importable = [];
  for (const name of names) {
    // A module that is refused keeps the run from starting.
    if (await run(workspace, `import "${name}"; export default 1;`).catch(() => false)) importable.push(name);
  }
  const expected = [...MODULES, ...OWN_MODULES].map((name) => `node:${name}`);
  expect(importable.sort()).toEqual([...expected, "runtime:process", "runtime:system"].sort());
});

test.each(["os", "readline", "node:test", "node:module"])("only the node profile has %s", async (name) => {
  const source = `import it from "${name}"; export default it !== undefined;`;
  expect((await run(open(), source)).value).toBe(true);
  await expect(run(open({ profile: "workers" }), source)).rejects.toThrow(name);
});

test.each(["test", "sqlite", "node:nothing"])("%s is refused and named", async (name) => {
  await expect(run(open(), `import "${name}";`)).rejects.toThrow(name);
});

test.each([
  ["function", FUNCTIONS],
  ["object", OBJECTS],
  ["undefined", ABSENT],
])("the globals of type %s", async (type, names) => {
  const types = await evaluate(`return { ${names.map((name) => `"${name}": typeof ${name}`)} };`);
  expect(types).toEqual(Object.fromEntries(names.map((name) => [name, type])));
});
