const { matchesNode, runGuest } = require("../support/differential.js");
const { lines } = require("../support/lines.js");

const prelude = `
  const { inspect, format } = util;
  const bare = (error) => Object.assign(error, { stack: error.name + ": " + error.message });
  const handled = (promise) => (promise.catch(() => {}), promise);
  const held = {};`;

matchesNode(
  "node:util",
  lines`
    [-0, 1n, "it's", 'a"b\'c', "\n\ud800", Symbol("s"), null, undefined].map((value) => inspect(value))
    inspect({ a: 1, "b-c": [1, , , 4], d: { e: { f: { g: 1 } } } })
    inspect(Array.from({ length: 120 }, (_, n) => n * 3))
    inspect(Object.assign([1], { extra: true }))
    inspect("line\n".repeat(30))
    inspect([function f() {}, () => {}, async function g() {}, function* h() {}, async function* i() {}])
    inspect([class A {}, class B extends Map {}, new (class C { x = 1 })(), Object.create(null)])
    inspect([new Map([[{ a: 1 }, new Set([1])]]), new WeakMap(), new WeakSet()])
    inspect([new WeakMap([[held, 1]]), new WeakSet([held])], { showHidden: true })
    inspect([new Map([[1, 2]]).entries(), new Map([[1, 2]]).keys(), new Set([1]).values(), new Set([1]).entries()])
    inspect([[1].values(), (function* () {})(), (function () { return arguments; })(1)])
    inspect([Promise.resolve({ a: 1 }), new Promise(() => {}), handled(Promise.reject(3))])
    inspect(new Proxy({ a: 1 }, { get() {} }), { showProxy: true })
    inspect(new Proxy({ a: 1 }, { ownKeys() { throw new Error("trapped"); } })).includes("{ a: 1 }")
    ((pair) => (pair.revoke(), inspect(pair.proxy)))(Proxy.revocable({}, {}))
    inspect([new Date(0), new Date(NaN), /a/gi, new Number(1), new String("s"), Object(1n), Object(Symbol("s"))])
    inspect([new Uint8Array(3), new Float64Array([1.5, -0]), new BigInt64Array(1), Buffer.from("hi")])
    inspect(new Uint8Array([1, 255]).buffer).includes("[Uint8Contents]: <01 ff>")
    inspect([new Map([[1, 2]]), new Set([1]), [1], new Uint8Array(1), /a/].map((v) => Object.setPrototypeOf(v, null)))
    inspect([Object.create(Map.prototype), Object.create(Date.prototype), Object.create(Promise.prototype)])
    inspect(bare(new RangeError("outer", { cause: bare(new Error("inner")) })))
    inspect(bare(Object.assign(new AggregateError([bare(new Error("a"))], "all"), { code: "X" })))
    ((ring) => inspect(Object.assign(ring, { ring, list: [ring] })))({})
    inspect({ get a() { return 1; }, set b(v) {}, get c() { return 2; }, set c(v) {} })
    inspect({ get a() { return 1; } }, { getters: true })
    inspect({ nested: { [inspect.custom]: (depth, options, show) => depth + show([options.depth]) } })
    inspect({ b: 1, a: { d: 1, c: 2 } }, { sorted: true, compact: false })
    inspect({ a: [1, "s", null, undefined, true] }, { colors: true })
    inspect([1, 2, 3, "abcdef"], { maxArrayLength: 2 }) + inspect("abcdef", { maxStringLength: 2 })
    inspect({ a: { b: { c: { d: {} } } } }, { depth: null, breakLength: 10 })
    inspect([1234567.891, 1234567n], { numericSeparator: true })
    inspect([1], true, 0)
    inspect(await import("node:timers/promises"), { depth: 0 }).startsWith("[Module: null prototype] {")
    inspect.custom === Symbol.for("nodejs.util.inspect.custom") && inspect.defaultOptions.depth
    format("%s %s %s %s %s", 1n, -0, null, { a: { b: 1 } }, new (class { toString() { return "own"; } })())
    format("%d %d %i %f %d", "0x10", {}, "12.9px", "1.5e1", Symbol())
    format("%j %j", { a: 1 }, ((ring) => Object.assign(ring, { ring }))({}))
    format("%o", [1]) + format("%O", { a: 1 }) + format("%c%%%x", "css", 1)
    [format(), format("%s"), format(1, "a", {}), format("%s %s", "a")]
    util.formatWithOptions({ colors: true }, "%O", 1, 2)
    util.formatWithOptions(1, "a")
  `,
  { prelude },
);

test("inspect prints an error with the guest's frames, in colour too", async () => {
  const { value } = await runGuest(`import { inspect } from "node:util";
    export default function main() { const error = new Error("e"); return [false, true].map((colors) => inspect(error, { colors })); }`);
  for (const text of value) expect(text).toMatch(/^Error: e\n {4}at main /);
});

test("a large circular graph is printed to any depth, up to Node's bound on the text", async () => {
  const { value } = await runGuest(`import { inspect } from "node:util";
    const root = {};
    for (let last = root, i = 0; i < 1000; i++) last = root[i] = last.next = { root, last, plain: { a: 1, b: 2, c: true } };
    export default inspect(root, { depth: Infinity }).length;`);
  expect(value).toBeGreaterThan(1e6);
});
