// Memory outside the heap is counted by guards around the engine's own functions, which must stay out of reach.
const { evaluate } = require("../support/guest.js");
const { WASM } = require("../support/wasm.js");

const IMPORTS = `import vm from "node:vm"; import { inspect } from "node:util"; ${WASM}`;

const codeOf = (body) =>
  evaluate(`try { ${body} } catch ({ code, message }) { return code ?? message; }`, IMPORTS, {
    maxMemoryMb: 32,
  });

test.each([
  "new ArrayBuffer(2 ** 26, { maxByteLength: 2 ** 26 })",
  "new ArrayBuffer(0, { maxByteLength: 2 ** 26 }).resize(2 ** 26)",
  "new (new Uint8Array(new SharedArrayBuffer(0)).buffer.constructor)(0, { maxByteLength: 2 ** 26 }).grow(2 ** 26)",
  "new WebAssembly.Memory({ initial: 1000 })",
  "new Intl.Segmenter().segment('x'.repeat(2e7))",
  "Array(1e8).fill(0)",
])("a new context refuses %s", async (code) => {
  expect(await codeOf(`vm.runInNewContext(${JSON.stringify(code)});`)).toBe("ERR_MEMORY_LIMIT");
});

test("a clone is counted though its view hides its buffer", async () => {
  const body = `const view = new Uint8Array(new ArrayBuffer(2 ** 22, { maxByteLength: 2 ** 22 })), all = [];
    Object.defineProperty(Object.getPrototypeOf(Uint8Array.prototype), "buffer", { get() {} });
    while (all.length < 20) all.push(structuredClone(view));`;
  expect(await codeOf(body)).toMatch(/ERR_MEMORY_LIMIT|allocation failed/);
});

test("a buffer that lies about its maximum does not grow past the limit", async () => {
  const body = `const buffer = new ArrayBuffer(0, { maxByteLength: 2 ** 26 });
    Object.defineProperty(buffer, "maxByteLength", { value: 0 });
    try { buffer.resize(2 ** 26); } catch {}
    return buffer.byteLength;`;
  expect(await codeOf(body)).toBe(0);
});

test("inspect hands no unguarded class to a custom inspector", async () => {
  const body = `const guarded = [ArrayBuffer, Intl.Collator, WebAssembly.Memory], seen = [];
    Function.prototype[inspect.custom] = function () { seen.push(this); return ""; };
    inspect(guarded, { showProxy: true });
    return seen.map((found) => guarded.indexOf(found));`;
  expect(await codeOf(body)).toEqual([0, 1, 2]);
});

test("a stack trace gives away no unguarded function", async () => {
  const body = `Error.prepareStackTrace = (_, sites) => sites.flatMap((site) => site.getFunction()?.name ?? []);
    return [
      () => new WebAssembly.Memory({ initial: -1 }),
      () => new WebAssembly.Memory({ initial: 1 }).grow(-1),
      () => new WebAssembly.Table({}),
      () => new WebAssembly.Module(new Uint8Array(8)),
      () => instanceOf(BORROWER, {}),
      () => WebAssembly.validate(),
      () => Reflect.get(WebAssembly.Instance.prototype, "exports", {}),
      () => new ArrayBuffer(-1, {}),
      () => new ArrayBuffer(0).resize(1),
      () => new Intl.Collator("?"),
    ].flatMap((act) => { try { act(); return "no error"; } catch ({ stack }) { return stack; } });`;
  expect(await codeOf(body)).toEqual([]);
});
