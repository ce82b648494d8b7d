const { matchesNode } = require("../support/differential.js");
const { evaluate } = require("../support/guest.js");

matchesNode(null, [
  `[undefined, null, -0, NaN, 2n ** 70n, "\\ud800é", true].map((value) => structuredClone(value))`,
  "structuredClone([new Date(5), /a/gi, new Map([[{}, new Set([1])]]), Object(1).valueOf(), [1, , 3]])",
  "structuredClone([new Float64Array([1.5]), new DataView(new ArrayBuffer(4), 1), Buffer.alloc(2)])",
  "structuredClone(new (class Point { x = 1; get y() { return 2; } })())",
  "structuredClone({ get a() { return 1; }, [Symbol()]: 2 })",
  "structuredClone({ get a() { throw new URIError(); } })",
  "((a) => { a.push(a); const b = structuredClone([a, a]); return [b[0] === b[1], b[0][0] === b[0], b[0] === a]; })([])",
  `((e) => [e, e.message, e.cause, e.extra, typeof e.stack])(structuredClone(Object.assign(new RangeError("r", { cause: [1] }), { extra: 1 })))`,
  "structuredClone()",
  "structuredClone(() => {})",
  "structuredClone({ a: Symbol() })",
  "structuredClone(new WeakMap())",
  "structuredClone(Promise.resolve())",
  "structuredClone(new Proxy({}, {}))",
  "structuredClone(1, 1)",
  "structuredClone(1, { transfer: 1 })",
  "structuredClone(1, null)",
  "((a) => { const b = structuredClone({ a, view: a.subarray(1) }, { transfer: [a.buffer] }); return [a.length, b, b.a.buffer === b.view.buffer]; })(new Uint8Array([1, 2]))",
  "((a) => [structuredClone(1, { transfer: [a] }), a.byteLength])(new ArrayBuffer(2))",
  "((a) => structuredClone(a, { transfer: [a, a] }))(new ArrayBuffer(2))",
  "((a) => (structuredClone(a, { transfer: [a] }), structuredClone(a)))(new ArrayBuffer(2))",
  "(async (a) => [await messageOf(() => structuredClone([a, () => {}], { transfer: [a] })), a.byteLength])(new ArrayBuffer(2))",
  "((a) => { const b = structuredClone([a, a]); new Uint8Array(b[0])[0] = 7; return [new Uint8Array(a)[0], b[0] === a, b[0] === b[1]]; })(new SharedArrayBuffer(1))",
  `(async ([a, b]) => [a === b, a instanceof Blob, a.type, await a.text()])(((blob) => structuredClone([blob, blob]))(new Blob(["abc"]).slice(1, 2, "x/y")))`,
]);

// Older versions of Node differ from the web here.
describe("as on the web", () => {
  test("a DOMException and a File keep their class and fields", async () => {
    const value = await evaluate(`
      const source = new DOMException("m", "AbortError");
      const [error, file] = structuredClone([source, new File(["ab"], "n", { type: "a/b", lastModified: 5 })]);
      return [error instanceof DOMException, error.name, error.message, error.code, error.stack === source.stack,
        file instanceof File, file.name, file.type, file.lastModified, await file.text()];`);
    expect(value).toEqual([true, "AbortError", "m", 20, true, true, "n", "a/b", 5, "ab"]);
  });

  test.each([
    "structuredClone(new EventTarget())",
    "structuredClone(1, { transfer: [{}] })",
    "structuredClone(1, { transfer: [new Blob()] })",
    "structuredClone(1, { transfer: [new Uint8Array(1)] })",
    "structuredClone(1, { transfer: [new SharedArrayBuffer(1)] })",
    "const a = new ArrayBuffer(1); structuredClone(1, { transfer: [a] }); structuredClone(1, { transfer: [a] })",
  ])("%s is refused", async (code) => {
    expect(await evaluate(`try { ${code}; } catch (error) { return error.name; }`)).toBe("DataCloneError");
  });
});

describe("limits", () => {
  test("a transfer does not copy", async () => {
    const body =
      "const a = new ArrayBuffer(40 << 20); return structuredClone(a, { transfer: [a] }).byteLength;";
    expect(await evaluate(body, "", { maxMemoryMb: 64 })).toBe(40 << 20);
  });

  test.each([
    ["larger than memory", `Array(4000).fill("x".repeat(1 << 20))`, "RangeError"],
    ["deeper than the stack", "Array(1e5).fill().reduce((inner) => [inner], [])", "RangeError"],
  ])("a value %s throws", async (_, value, name) => {
    const body = `try { structuredClone(${value}); } catch (error) { return error.name; }`;
    expect(await evaluate(body, "", { maxMemoryMb: 64 })).toBe(name);
  });
});
