const { matchesNode, runGuest } = require("../support/differential.js");
const { lines } = require("../support/lines.js");

const TYPES =
  "AnyArrayBuffer ArgumentsObject ArrayBuffer ArrayBufferView AsyncFunction BigInt64Array BigIntObject BooleanObject BoxedPrimitive CryptoKey DataView Date External Float64Array GeneratorFunction GeneratorObject Int8Array KeyObject Map MapIterator ModuleNamespaceObject NativeError NumberObject Promise Proxy RegExp Set SetIterator SharedArrayBuffer StringObject SymbolObject TypedArray Uint8Array Uint8ClampedArray WeakMap WeakSet";

matchesNode(
  "node:util/types",
  TYPES.split(" ").map((type) => `samples.flatMap((value, at) => (utilTypes.is${type}(value) ? [at] : []))`),
  {
    prelude: `import * as namespace from "node:path";
      const samples = [undefined, null, 1, "s", {}, [], namespace, new ArrayBuffer(1), new SharedArrayBuffer(1),
        (function () { return arguments; })(), new DataView(new ArrayBuffer(1)), new Int8Array(), new Uint8Array(),
        new Uint8ClampedArray(), new Float64Array(), new BigInt64Array(), async () => {}, function* () {},
        async function* () {}, (function* () {})(), ...[1, 1n, "s", true, Symbol()].map(Object), new Date(), /a/,
        new Map(), new Set(), new WeakMap(), new WeakSet(), new Map().keys(), new Set().keys(), new TypeError(),
        Promise.resolve(), new Proxy(new Map(), {}), Object.create(Map.prototype), Object.create(Error.prototype),
        { [Symbol.toStringTag]: "Uint8Array" }, { [Symbol.toStringTag]: "KeyObject" }, Object.setPrototypeOf(new Date(), null)]`,
  },
);

matchesNode(
  "node:util",
  lines`
    util.promisify(function (a, done) { done(null, a + this.n, "dropped"); }).call({ n: 1 }, 2)
    util.promisify((done) => done(new RangeError()))()
    util.promisify(() => { throw new SyntaxError(); })().catch((error) => error.name)
    util.promisify(Object.assign(() => {}, { [util.promisify.custom]: () => "own" }))()
    util.promisify(Object.assign(() => {}, { [util.promisify.custom]: 1 }))
    ((fn) => [fn.name, fn.length, fn.tag, util.promisify(fn) === fn])(util.promisify(Object.assign(function f(a, b) {}, { tag: 1 })))
    messageOf(() => util.promisify("f"))
    Promise.all([util.promisify(setTimeout)(1, "late"), util.promisify(setImmediate)("soon")])
    new Promise((done) => util.callbackify(async (a) => a + 1)(1, (...results) => done(results)))
    new Promise((done) => util.callbackify(() => Promise.reject(0))((error) => done([error.code, error.reason])))
    ((fn) => [fn.name, fn.length])(util.callbackify(async function f(a) {}))
    messageOf(() => util.callbackify(async () => {})(1))
    ((A, B) => (util.inherits(A, B), [new A() instanceof B, A.super_ === B, Object.keys(A)]))(function () {}, function () {})
    util.inherits(function () {}, () => {})
    messageOf(() => util.inherits())
    [util.deprecate((a) => a + 1, "old")(1), new (util.deprecate(class { a = 1 }, "old", "X"))().a]
    util.deprecate(() => {}, "old", 1)
    [util.debuglog("quiet").enabled, util.debuglog("quiet")("nothing")]
    [util.toUSVString("a\ud800b"), util.stripVTControlCharacters("\x1b[1;31ma\x1b[0m")]
    [util.TextEncoder === TextEncoder, util.TextDecoder === TextDecoder, util.isArray([]), util._extend({ a: 1 }, { b: 2 })]
    [util.styleText("red", "a"), util.styleText(["bold", "bgBlue"], "a", { validateStream: false })]
    util.styleText("grey", "a", { validateStream: false })
    util.styleText("plaid", "a")
    util.styleText("red", 1)
    util.styleText("red", "a", { stream: {} })
    util.aborted(AbortSignal.abort(), {})
    util.aborted(undefined, {})
    util.aborted(AbortSignal.abort(), null)
    { ...util.parseEnv("B=1\nA = two words # note\n# C=3\n\nexport D='x # y'\nE=\nB=again") }
    { ...util.parseEnv('A="one\ntwo"\r\nB="a\\nb" # note\nC=\'a\\nb\'\nD=a=b') }
    util.parseEnv(1)
    mime(' Text/HTML ; Charset="utf-8"; a=b c ;a=2;;empty=;q="x\\"y" junk; bad name=1; z=""')
    ["a/b", "a/b;", "a/b;c", 'a/b;c="open', "a/b+c;d=é", "a/b;d=€"].map(mime)
    Promise.all(["", "a", "/b", "a/", "a b/c", "a/b c"].map((text) => messageOf(() => mime(text))))
    ((type) => (type.type = "X", type.subtype = "Y", type.params.set("k", "a b"), type.params.delete("c"), JSON.stringify(type)))(new util.MIMEType("a/b;c=d"))
    ((params) => [params.get("c"), params.get("x"), params.has("c"), [...params.keys()], [...params.values()]])(new util.MIMEType("a/b;c=d").params)
    new util.MIMEParams().set("a b", "c")
    new util.MIMEParams().set("a", "\n")
    parse(["-v", "--file", "a", "--tag=x", "-ty", "-t", "z"])
    parse(["-vfa", "one", "-", "--", "--two"], { allowPositionals: true })
    parse(["-vf", "a", "--file=", "--file=-b"])
    parse(["--other", "--more=1", "-xy", "word", "--file"], { strict: false })
    parse(["--no-verbose"], { allowNegative: true })
    parse(["--no-file"], { allowNegative: true })
    parse(["--__proto__=1"], { strict: false })
    messageOf(() => parse(["--other"]))
    messageOf(() => parse(["-x"], { allowPositionals: true }))
    messageOf(() => parse(["word"]))
    messageOf(() => parse(["--file"]))
    messageOf(() => parse(["-f", "-v"]))
    messageOf(() => parse(["--verbose=1"]))
    util.parseArgs()
    util.parseArgs({ args: "a" })
    util.parseArgs({ args: [], strict: 1 })
    util.parseArgs({ args: [], options: { a: { type: "number" } } })
    util.parseArgs({ args: [], options: { a: { type: "string", short: "ab" } } })
    util.parseArgs({ args: [], options: { a: { type: "string", multiple: true, default: [1] } } })
  `,
  {
    prelude: `
      const mime = (text) => { const type = new util.MIMEType(text); return [type.essence, [...type.params], String(type)]; };
      const parse = (args, config) => util.parseArgs({ args, tokens: true, ...config, options: {
        verbose: { type: "boolean", short: "v" }, file: { type: "string", short: "f", default: "none" },
        tag: { type: "string", short: "t", multiple: true } } });`,
  },
);

matchesNode(
  "node:util",
  lines`
    [util.diff("abc", "axc"), util.diff(["a", "b"], ["a"]), util.diff("a", "a")]
    util.diff([1], ["a"])
    util.isDeepStrictEqual(new (class { a = 1 })(), { a: 1 }, true)
    [{ a: [2] }, { a: [3] }, { c: 1 }].map((part) => util.isPartialDeepStrictEqual({ a: [1, 2], b: 1 }, part))
    ["SIGHUP", "SIGKILL", "SIGTERM", "SIGSYS"].map(util.convertProcessSignalToExitCode)
    util.convertProcessSignalToExitCode("SIGNONE")
    util.markPromiseAsHandled(Promise.reject(1))
    util.styleText(["#f80", "none"], "a", { validateStream: false })
  `,
  { since: 26 },
);

test("a deprecated function warns once, and debuglog obeys NODE_DEBUG", async () => {
  const { stderr } = await runGuest(`import { debuglog, deprecate } from "node:util";
    process.env.NODE_DEBUG = "other,job*";
    debuglog("jobs")("n=%d", 1);
    debuglog("quiet")("hidden");
    const old = deprecate(() => {}, "Use the new one.");
    old(); old();
    export default () => new Promise((resolve) => setTimeout(resolve));`);
  expect(stderr).toMatch(/^JOBS \d+: n=1\n.*DeprecationWarning: Use the new one\.\n$/);
});
