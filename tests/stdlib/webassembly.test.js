const { matchesNode } = require("../support/differential.js");
const { evaluate, main, open, run } = require("../support/guest.js");
const { WASM } = require("../support/wasm.js");

matchesNode(
  null,
  [
    `{ const { f0, f1, memory } = instanceOf(GROWER).exports;
      return [f0(2), f0(0), f0(-1), f0(65536), memory.grow(1), memory.buffer.byteLength, f1(200000)]; }`,
    "instanceOf(GROWER).exports.f1(65536)",
    "messageOf(() => instanceOf(GROWER).exports.f1(-1))",
    `{ const memory = new WebAssembly.Memory({ initial: 1, maximum: 3 }), { f0 } = instanceOf(BORROWER, { memory }).exports;
      return [f0(1), f0(2), memory.grow(1), f0(1), await messageOf(() => memory.grow(1))]; }`,
    `{ const { f0, table } = instanceOf(TABLE_GROWER).exports;
      return [f0(5), f0(-1), table.grow(2), table.length, table.get(7)]; }`,
    `{ const table = new WebAssembly.Table({ element: "externref", initial: 1, maximum: 3 }, "a");
      return [table.grow(1, "b"), table.get(0), table.get(1), await messageOf(() => table.grow(2))]; }`,
    `{ const { exports } = instanceOf({ ...GROWER, functions: [[0, "00 4103 4000 1a"]], start: 0 });
      return [Object.keys(exports), Object.isFrozen(exports), exports.f0.name, exports.memory.buffer.byteLength]; }`,
    `WebAssembly.Module.exports(new WebAssembly.Module(assemble({ ...GROWER, functions: [[0, "00 4103 4000 1a"]], start: 0 })))`,
    "WebAssembly.Module.imports(new WebAssembly.Module(assemble(BORROWER)))",
    `instanceOf({ types, imports: { twice: "0001" }, functions: [[1, "00 2000 1000"]] }, { twice: (n) => 2 * n }).exports.f0(21)`,
    `instanceOf({ functions: [[0, "00 1000"]] }).exports.f0()`,
    `instanceOf({ functions: [[0, "00 00"]], start: 0 })`,
    "messageOf(() => instanceOf(BORROWER, { memory: {} }))",
    "messageOf(() => instanceOf(BORROWER))",
    "messageOf(() => WebAssembly.instantiate(assemble(BORROWER)))",
    `messageOf(() => WebAssembly.compile(Buffer.from("<!doctype html>")))`,
    "messageOf(() => new WebAssembly.Module(new Uint8Array()))",
    `WebAssembly.compile("text")`,
    "WebAssembly.compile(assemble(GROWER).subarray(0, 30))",
    `WebAssembly.compile(assemble({ ...GROWER, functions: [[1, "00 2000 4000 4100 d070 2600"]] }))`,
    "[assemble(GROWER), assemble(GROWER).subarray(0, 30), new ArrayBuffer(0)].map((bytes) => WebAssembly.validate(bytes))",
    "WebAssembly.Memory({ initial: 1 })",
    "new WebAssembly.Memory({ initial: 1 }).grow(-1)",
    "new WebAssembly.Memory({ initial: 1, maximum: 65536, shared: true }).grow(1)",
    "Object.keys(await WebAssembly.instantiate(assemble(GROWER))).sort()",
    "(await WebAssembly.instantiate(await WebAssembly.compile(assemble(LOOP)))) instanceof WebAssembly.Instance",
    `(await WebAssembly.instantiateStreaming(
      new Response(assemble(GROWER), { headers: { "content-type": "application/wasm" } }))).instance.exports.f0(1)`,
    "WebAssembly.compileStreaming(new Response(assemble(GROWER)))",
    `{ class Own extends WebAssembly.Memory {}
      return [new Own({ initial: 1 }) instanceof Own, String(new Own({ initial: 1 })), WebAssembly.Memory.name, WebAssembly.Memory.length]; }`,
  ].map((text) => (text.startsWith("{") ? `(async () => ${text})()` : text)),
  { prelude: WASM },
);

const within32Mb = (body) => evaluate(body, WASM, { maxMemoryMb: 32 });

test("a script waits for compiling and instantiating", async () => {
  const source = `${WASM} WebAssembly.instantiate(assemble(GROWER)).then(({ instance }) => console.log(instance.exports.f0(1)));`;
  expect(await run(open(), source)).toMatchObject({ exitCode: 0, stdout: "1\n" });
});

test("the workers profile has no WebAssembly", async () => {
  expect(await evaluate("return typeof WebAssembly;", "", { profile: "workers" })).toBe("undefined");
});

test("memories share the limit at their actual size, whoever grows them", async () => {
  const body = `const [one, two] = [instanceOf(GROWER).exports, instanceOf(GROWER).exports];
    const grown = [one.f0(300), two.f0(300), two.f0(50)];
    try { two.memory.grow(300); } catch ({ code }) { return [...grown, code, one.f0(0)]; }`;
  expect(await within32Mb(body)).toEqual([1, -1, 1, "ERR_MEMORY_LIMIT", 301]);
});

test("a table counts too", async () => {
  expect(
    await within32Mb("const { f0 } = instanceOf(TABLE_GROWER).exports; return [f0(1000), f0(2e6)];"),
  ).toEqual([1, -1]);
});

test("what is no longer used is given back", async () => {
  const body = `let pages = 0;
    for (let n = 0; n < 30; n++) pages += instanceOf(GROWER).exports.f0(100);
    for (let n = 0; n < 30; n++) try { instanceOf({ ...GROWER, imports: { absent: "0000" } }, {}); } catch (error) {
      if (!(error instanceof WebAssembly.LinkError)) throw error;
    }
    return pages;`;
  expect(await within32Mb(body)).toBe(30);
});

test.each([
  ["its buffer", "new WebAssembly.Memory({ initial: 110 }).buffer"],
  ["its shared buffer", "new WebAssembly.Memory({ initial: 110, maximum: 200, shared: true }).buffer"],
  ["a function", `instanceOf({ ...LOOP, memories: ["0064"] }).exports.f0`],
  ["an export", `instanceOf({ memories: ["0064"], exports: { memory: "0200" } }).exports.memory`],
])("a memory that is kept only by %s still counts", async (_, kept) => {
  const body = `const all = [];
    try { while (all.length < 20) all.push(${kept}); } catch ({ code }) { return [all.length, code]; }`;
  expect(await within32Mb(body)).toEqual([4, "ERR_MEMORY_LIMIT"]);
});

test("a module and a shared memory refuse to be cloned", async () => {
  const body = `const memory = new WebAssembly.Memory({ initial: 1, maximum: 2, shared: true });
    memory.grow(1);
    return [memory, memory.buffer, new WebAssembly.Module(assemble(LOOP))].map((value) => {
      try { structuredClone(value); } catch ({ name }) { return name; }
    });`;
  expect(await evaluate(body, WASM)).toEqual(Array(3).fill("DataCloneError"));
});

test("a loop stops at the deadline", async () => {
  const result = await run(open(), main("instanceOf(LOOP).exports.f0();", WASM), { timeoutMs: 300 });
  expect(result.error.code).toMatch(/TIME/);
});
