const { runGuest, runNode } = require("../support/differential.js");
const { seededPicker } = require("../support/files.js");

const outputOf = ({ stdout, stderr }) => ({ stdout, stderr });
const printed = async (body, options) =>
  outputOf(await runGuest(`export default () => { ${body} };`, options));

test.each([
  `console.log("a", 1, -0, 2n, true, null, undefined, NaN, Symbol("s")); console.log(); console.log("", "")`,
  `console.log(1, "a"); console.log("100%"); console.log("%%"); console.log("50% of", 2); console.log("%%", 1)`,
  `console.log("%s is %d%c, %j %o %O", "a", "4", "color: red", { a: 1 }, [1], { b: {} }, "rest")`,
  `console.info({ a: [1, { b: { c: { d: 1 } } }] }, "s", ["s"], () => {}); console.debug(new Map([[1, 2]]))`,
  `console.warn("w", {}); console.error("e", [1]); console.dirxml(1)`,
  `console.log(Promise.resolve(4), new Promise(() => {}), new Set([1]).values(), new WeakSet())`,
  `console.log([].values(), (function* () {})(), "a".matchAll(/a/g))`,
  `const { write } = process.stdout; let taken = ""; process.stdout.write = (text) => (taken += text);
   console.log("a", [1]); console.error("e"); process.stdout.write = write; console.log([taken])`,
  `process.stdout.cork(); process.stdout.write("a"); console.log("b"); process.stdout.uncork()`,
  `console.dir({ a: { b: { c: { d: 1 } } } }, { depth: 0 }); console.dir("s")`,
  `console.dir({ [Symbol.for("nodejs.util.inspect.custom")]: () => 1 }, { depth: -1 })`,
  `console.group("a", 1); console.log("b\\nc"); console.groupCollapsed(); console.error({ d: 1 });
   console.groupEnd(); console.log("e"); console.groupEnd(); console.groupEnd(); console.log("f")`,
  `console.count(); console.count(); console.count("a"); console.countReset(); console.count(); console.count("__proto__")`,
  `console.assert(true, "no"); console.assert(false); console.assert(0, "%s!", "a", { b: 1 })`,
  `console.table([{ a: 1, b: "x" }, { a: 22, c: [1, 2, 3, 4] }, 5])`,
  `console.table({ r: { a: { x: 1, y: 2, z: 3 }, b: { x: 1 } }, 日本: { a: "語" } })`,
  `console.table([{ a: 1, b: 2 }, { b: 3 }], ["b", "z"]); console.table([[1, 2], [3]]); console.table([])`,
  `console.table(new Map([["k", { v: 1 }]])); console.table(new Set([1, "b"])); console.table("text")`,
  `const map = new Map([[1, 2]]); console.table(map.keys()); console.table(map.entries()); console.table(new Uint8Array(2))`,
  `try { console.table([], 1) } catch (error) { console.log(error.code) }`,
  `const { log } = console; [1].forEach(log); console.clear(); console.log(String(console))`,
])("prints as Node does: %s", async (body) => {
  expect(await printed(body)).toEqual(outputOf(runNode(body)));
});

// Each has a run of its own, since the first value that needs `inspect` changes how the rest are printed.
test.each([
  `{ get a() { throw 1; } }`,
  `{ "a-b": 1, $: 2, 3: 4 }`,
  `{ ["__proto__"]: 1 }`,
  `["it's", "a\\nb", "\\\\", "\\x7f\\x9f", "\\ud800"]`,
  `Object.assign([1, , 3], { a: 1 })`,
  `[1, 2, 3, 4, 5, 6, 7]`,
  `[[[[1]]]]`,
  `Object.create(null)`,
  `new (class A extends Array {})()`,
  `Object.setPrototypeOf(new Date(0), Object.prototype)`,
  `(Object.prototype[Symbol.toStringTag] = "T", { a: 1 })`,
  `(Array.prototype[Symbol.for("nodejs.util.inspect.custom")] = () => "mine", [1])`,
])("prints nearly plain data as Node does: %s", async (value) => {
  const body = `console.log(${value})`;
  expect(await printed(body)).toEqual(outputOf(runNode(body)));
});

// Later versions of Node drop the brackets.
test("prints a symbol key as Node 20 does", async () => {
  expect((await printed(`console.log({ [Symbol("s")]: 1 })`)).stdout).toBe("{ [Symbol(s)]: 1 }\n");
});

test("plain data is laid out as Node does", async () => {
  const pick = seededPicker(1);
  const lengths = Array.from({ length: 30 }, (_, length) => length);
  const several = (make) => Array.from({ length: pick([0, 1, 2, 3, 4, 6]) }, make).join();
  const scalars = ["-0", "1.5", "NaN", "null", "undefined", "true", `'é"語'`];
  const scalar = () => pick([pick(scalars), `"${"x".repeat(pick(lengths) * pick([1, 1, 4]))}"`]);
  const list = (depth) => `[${several(() => value(depth + 1))}]`;
  const object = (depth) => `{${several((_, index) => `k_${index}: ${value(depth + 1)}`)}}`;
  const value = (depth) => (depth > 2 ? scalar() : pick([scalar, list, object])(depth));
  const body = Array.from({ length: 100 }, () => `console.log("=", ${value(0)});`).join("");
  expect(await printed(body)).toEqual(outputOf(runNode(body)));
});

test("follows inspect's default options", async () => {
  const { stdout } = await runGuest(`import { inspect } from "node:util";
    export default () => { inspect.defaultOptions.depth = 0; console.log({ a: { b: 1 } }); };`);
  expect(stdout).toBe("{ a: [Object] }\n");
});

test("a Console writes to the streams that it is given", async () => {
  const { stdout } = await printed(`
    const lines = [], own = new console.Console({ stdout: { write: (text) => lines.push(text) }, groupIndentation: 1 });
    own.group("a"); own.error({ b: 1 }); console.log(JSON.stringify(lines));`);
  expect(JSON.parse(stdout)).toEqual(["a\n", " { b: 1 }\n"]);
});

test("trace prints the guest's frames, starting at its caller", async () => {
  const { stderr } = await printed(`(function caller() { console.trace("at %d", 1); })();`);
  expect(stderr).toMatch(/^Trace: at 1\n {4}at caller \(/);
});

test("timers print their label and the time, and warn of a label that is wrong", async () => {
  const { stdout, stderr } = await printed(
    `console.time("t"); console.time("t"); console.timeLog("t", { a: 1 }); console.timeEnd("t"); console.timeEnd("t");`,
  );
  expect(stdout).toMatch(/^t: [\d.]+m?s \{ a: 1 \}\nt: [\d.]+m?s\n$/);
  expect(stderr).toMatch(
    /already exists for console.time\(\)\n.*No such label 't' for console.timeEnd\(\)\n$/,
  );
});

test.each([`huge`, `"%s", huge, {}`, `...Array(1000).fill(huge)`])(
  "console.log(%s) is cut without a copy of the string",
  async (args) => {
    const limits = { maxStdioBytes: 100, maxMemoryMb: 64 };
    const { stdout } = await printed(`const huge = "x".repeat(40e6); console.log(${args});`, limits);
    expect(stdout).toBe(`${"x".repeat(80)}...[stdio truncated]`);
  },
);

test("many lines all arrive, in order", async () => {
  const { stdout } = await printed(`for (let n = 0; n < 1500; n++) console.log(n);`);
  expect(stdout).toBe(Array.from({ length: 1500 }, (_, n) => `${n}\n`).join(""));
});
