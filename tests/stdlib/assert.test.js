const { matchesNode, runGuest } = require("../support/differential.js");
const { lines } = require("../support/lines.js");

const prelude = `
  const passes = (act) => { try { act(); return true; } catch (error) { if (error.code !== "ERR_ASSERTION") throw error; return false; } };
  const failure = async (act) => { try { await act(); } catch (e) { return [e.name, e.code, e.message.trimEnd(), e.operator, e.generatedMessage]; } };
  const throwing = (value) => () => { throw value; };
  const ring = (value) => { const node = { value }; node.next = node; return node; };
  const key = Symbol("key");`;

const PAIRS = lines`
  1, "1"
  NaN, NaN
  0, -0
  null, undefined
  "a", ["a"]
  { a: 1, b: [2] }, { b: [2], a: 1 }
  { a: 1 }, { a: "1" }
  { a: undefined }, {}
  { a: undefined }, { b: undefined }
  { [key]: 1 }, { [key]: 2 }
  [1, , 3], [1, , 3]
  [1, , 3], [1, 2, 3]
  [1], { 0: 1 }
  Object.assign([1], { a: 1 }), [1]
  new (class A { a = 1 })(), { a: 1 }
  Object.create(null), {}
  new Date(1), new Date(1)
  new Date(1), new Date(2)
  /a/g, /a/g
  /a/g, /a/i
  new Number(1), new Number(2)
  new String("a"), new String("a")
  new Error("a"), new Error("a")
  new Error("a"), new TypeError("a")
  new Error("a", { cause: 1 }), new Error("a", { cause: 2 })
  new Set([1, { a: 1 }, { a: 2 }]), new Set([{ a: 2 }, { a: 1 }, 1])
  new Set([{ a: 1 }, { a: 1 }]), new Set([{ a: 1 }, { a: 2 }])
  new Set([1]), new Set(["1"])
  new Map([[{ k: 1 }, 1], [{ k: 1 }, 2]]), new Map([[{ k: 1 }, 2], [{ k: 1 }, 1]])
  new Map([[1, "1"]]), new Map([["1", 1]])
  new Map([[1, undefined]]), new Map([[2, undefined]])
  new Uint8Array([1]), new Uint8Array([1])
  new Uint8Array([1]), new Int8Array([1])
  new Uint8Array([1]), Buffer.from([1])
  new Float64Array([0]), new Float64Array([-0])
  new Uint8Array([1]).buffer, new Uint8Array([2]).buffer
  new DataView(new ArrayBuffer(2), 1), new DataView(new ArrayBuffer(1))
  ring(1), ring(1)
  ring(1), ring(2)
  new Proxy([1], {}), [1]
  new Proxy({ a: 1 }, {}), { a: 1 }
  () => {}, () => {}
`;

matchesNode(
  "node:assert",
  [
    ...PAIRS.map(
      (pair) =>
        `["equal", "strictEqual", "deepEqual", "deepStrictEqual", "notDeepStrictEqual"].map((name) => passes(() => assert[name](${pair})))`,
    ),
    ...lines`
      assert.equal(1, 2)
      assert.notEqual(1, "1", "mine")
      assert.strictEqual(1, 2)
      assert.strictEqual("abcdefghij", "abcdefghik")
      assert.strictEqual({ a: 1 }, { a: 2 })
      assert.notStrictEqual(1, 1)
      assert.notStrictEqual("a long string", "a long string")
      assert.deepEqual({ a: 1 }, { a: 2 })
      assert.notDeepEqual([1], [1])
      assert.deepStrictEqual({ a: 1, b: 3 }, { a: 2, b: 3 })
      assert.notDeepStrictEqual({ a: 1 }, { a: 1 })
      assert.strict.equal(1, "1")
      assert()
      assert.ok(0, "mine")
      assert.ok(0, new RangeError("own"))
      assert.equal(1)
      assert.fail()
      assert.fail("mine")
      assert.ifError(new Error("e"))
      assert.ifError(0)
      assert.ifError(null)
      assert.match("a", /b/)
      assert.match(1, /b/)
      assert.match("a", "a")
      assert.doesNotMatch("a", /a/)
      assert.throws(() => {})
      assert.throws(() => {}, TypeError, "mine")
      assert.throws(1)
      assert.throws(throwing(new TypeError("t")), TypeError)
      assert.throws(throwing(new TypeError("t")), RangeError)
      assert.throws(throwing(new Error("e")), /x/)
      assert.throws(throwing(new Error("e")), function check() { return 1; })
      assert.throws(throwing(new Error("abc")), { name: "Error", message: /b/ })
      assert.throws(throwing(new Error("a")), { name: "Error", message: "b" })
      assert.throws(throwing(new Error("a")), new Error("a"))
      assert.throws(throwing(new Error("a")), {})
      assert.throws(throwing(new Error("a")), "a")
      assert.throws(throwing(new Error("a")), 1)
      assert.doesNotThrow(throwing(new Error("e")), "mine")
      assert.doesNotThrow(throwing(new Error("e")), TypeError)
      assert.rejects(async () => {})
      assert.rejects(Promise.reject(new TypeError("t")), { name: "TypeError" })
      assert.rejects(throwing(new Error("at once")))
      assert.rejects(() => 1)
      assert.rejects(1)
      assert.doesNotReject(Promise.reject(new Error("e")))
    `.map((call) => `failure(() => ${call})`),
    ...lines`
      [assert.strict.strict === assert.strict, assert.strict.deepEqual === assert.deepStrictEqual]
      ((e) => [String(e), e.actual, e.expected, e instanceof Error, e.stack.split("\n")[0]])(new assert.AssertionError({ actual: 1, expected: 2, operator: "<" }))
      new assert.AssertionError()
    `,
  ],
  { prelude },
);

matchesNode(
  "node:assert",
  [
    ...lines`
      { a: 1, b: { c: 2, d: 3 } }, { b: { c: 2 } }
      { a: 1 }, { a: 1, b: undefined }
      [1, 2, 3, 4], [2, 4]
      [1, 2, 3, 4], [4, 2]
      new Set([{ a: 1, b: 2 }, 3]), new Set([{ a: 1 }])
      new Map([[1, { a: 1, b: 2 }], [2, 2]]), new Map([[1, { a: 1 }]])
      new Uint8Array([1, 2, 3]), new Uint8Array([1, 3])
      new (class A { a = 1 })(), { a: 1 }
      new Error("a"), new Error()
    `.map((pair) => `passes(() => assert.partialDeepStrictEqual(${pair}))`),
    ...lines`
      [{}, { strict: false }].map((options) => passes(() => new assert.Assert(options).equal(1, "1")))
      passes(() => new assert.Assert({ skipPrototype: true }).deepStrictEqual(new (class A {})(), {}))
      new assert.Assert({ diff: "none" })
      failure(() => assert.equal(1, 2, "n=%d", 3))
      failure(() => assert.equal(1, 2, (a, b) => a + " and " + b))
    `,
  ],
  { prelude, since: 26 },
);

const valueOfGuest = async (body) =>
  (await runGuest(`import assert from "node:assert"; export default function main() { ${body} }`)).value;

test("a failure's stack starts at the line that asserted", async () => {
  const stack = await valueOfGuest(`try { assert.equal(1, 2); } catch (error) { return error.stack; }`);
  expect(stack).toMatch(/^AssertionError \[ERR_ASSERTION\]: 1 == 2\n {4}at main \(/);
});

test("a long difference skips the lines that are the same", async () => {
  const message = await valueOfGuest(`
    const list = Array.from({ length: 1000 }, (_, n) => n);
    try { assert.deepStrictEqual(list, list.with(500, -1)); } catch (error) { return error.message; }`);
  expect(message).toContain("    499,\n+   500,\n-   -1,\n    501,");
  expect(message.split("\n").length).toBeLessThan(20);
});

test("a CallTracker reports the functions that were not called as often as expected", async () => {
  const value = await valueOfGuest(`
    const tracker = new assert.CallTracker(), twice = tracker.calls(function job() {}, 2);
    twice("a");
    assert.throws(() => tracker.verify(), /job function to be executed 2 time/);
    twice("b");
    tracker.verify();
    const calls = tracker.getCalls(twice).map((call) => call.arguments[0]);
    tracker.reset();
    return [calls, tracker.report()[0].actual];`);
  expect(value).toEqual([["a", "b"], 0]);
});

test.each([
  ["assert(size > 2)", ""],
  [`assert.strict.ok(String(size) === ")" && /\\)/.test("é"))`, "return 1;"],
])("the message of %s quotes it", async (call, end) => {
  const { stdout } = await runGuest(`import assert from "node:assert";\r
    const size = "😀".length; try { ${call}; } catch (error) { console.log(error.message); } ${end}`);
  expect(stdout).toBe(`The expression evaluated to a falsy value:\n\n  ${call}\n\n`);
});
