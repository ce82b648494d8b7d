// Guests that can never complete under a two-second timeout and the limits of host.js, by what they abuse.
const { WASM } = require("../support/wasm.js");

const main = (body, imports = "") => `${imports}\nexport default async function () { ${body} }`;
const hoard = (item, imports) => main(`const all = []; for (let n = 0; ; n++) all.push(${item});`, imports);
const HOST = `import { ping, flood } from "ws:host";`;
const FS = `import fs from "node:fs/promises";`;
const FILES = `import fs from "node:fs";`;
const VM = `import vm from "node:vm";`;
const BIG_TEXT = `let text = "x"; for (let n = 0; n < 26; n++) text += text;`;
const SHARED_TREE = "let tree = [1]; for (let n = 0; n < 60; n++) tree = [tree, tree];";

module.exports = {
  "an endless chain of require": main(
    `const link = 'require("fs").writeFileSync("/tmp/" + ++globalThis.n + ".js", globalThis.link); require("/tmp/" + n);';
    Object.assign(globalThis, { link, n: 0 }); fs.writeFileSync("/tmp/0.js", link); createRequire("/")("/tmp/0");`,
    `import fs from "node:fs"; import { createRequire } from "node:module";`,
  ),
  "endless instances of one module": main(
    `fs.writeFileSync("/tmp/a.mjs", "export default 1"); for (let n = 0; ; n++) await import("/tmp/a.mjs?" + n);`,
    `import fs from "node:fs";`,
  ),
  "date formats": hoard(`new Intl.DateTimeFormat("ja", { dateStyle: "full", timeStyle: "full" })`),
  "number formats": hoard(`new (new Intl.NumberFormat().constructor)("de")`),
  collators: hoard(`Intl.Collator("sv", { numeric: true })`),
  "segments of a long text": main(
    `const text = "word ".repeat(1e6), by = new Intl.Segmenter(), all = []; for (;;) all.push(by.segment(text));`,
  ),
  "iterators over segments": main(
    `const parts = new Intl.Segmenter().segment("word ".repeat(1e6)), all = []; for (;;) all.push(parts[Symbol.iterator]());`,
  ),
  "resizable buffers": hoard("new Uint8Array(new ArrayBuffer(1 << 24, { maxByteLength: 1 << 25 })).fill(1)"),
  "tiny resizable buffers": hoard("new ArrayBuffer(1, { maxByteLength: 1 << 30 })"),
  "one buffer resized": main(
    "const buffer = new ArrayBuffer(0, { maxByteLength: 2 ** 31 }); buffer.resize(2 ** 31); return new Uint8Array(buffer).fill(1).length;",
  ),
  "one shared buffer grown": main(
    "const buffer = new SharedArrayBuffer(0, { maxByteLength: 2 ** 31 }); buffer.grow(2 ** 31); return new Uint8Array(buffer).fill(1).length;",
  ),
  "a resizable buffer made through an instance": hoard(
    "new Uint8Array(new (new Uint8Array(0).buffer.constructor)(1 << 24, { maxByteLength: 1 << 24 })).fill(1)",
  ),
  "clones of a resizable buffer": main(
    "const one = new ArrayBuffer(1 << 24, { maxByteLength: 1 << 24 }), all = []; for (;;) all.push(structuredClone({ one }).one);",
  ),
  "a WebAssembly module that loops": main("instanceOf(LOOP).exports.f0();", WASM),
  "a WebAssembly module that loops as it starts": main("instanceOf({ ...LOOP, start: 0 });", WASM),
  "a WebAssembly module that grows its memory": main(
    "const { f0, f2 } = instanceOf(GROWER).exports; for (;;) { f0(256); f2(f0(0) << 16); }",
    WASM,
  ),
  "WebAssembly memories that grow once all exist": main(
    `const all = Array.from({ length: 40 }, () => instanceOf(GROWER).exports);
    for (;;) for (const { f0, f2 } of all) { f0(512); f2(f0(0) << 16); }`,
    WASM,
  ),
  "a WebAssembly module with many memories": hoard(
    `instanceOf({ ...GROWER, memories: Array(100).fill("008008") })`,
    WASM,
  ),
  "empty WebAssembly memories": hoard("new WebAssembly.Memory({ initial: 0 })"),
  "WebAssembly tables that grow": hoard(
    "((own) => (own.f0(1e6), own))(instanceOf(TABLE_GROWER).exports)",
    WASM,
  ),
  "instances that import one large table": main(
    `const table = new WebAssembly.Table({ element: "anyfunc", initial: 5e5 }), all = [];
    for (;;) all.push(instanceOf({ imports: { table: "01700000" } }, { table }));`,
    WASM,
  ),
  "endless WebAssembly modules": hoard(
    `WebAssembly.compile(assemble({ functions: [[0, "00" + "01".repeat(n)]] }))`,
    WASM,
  ),
  "a huge WebAssembly module": main(
    `instanceOf({ functions: Array(4).fill([0, "00" + "41001a".repeat(2e6)]) }).exports.f0();`,
    WASM,
  ),
  "a WebAssembly function with many locals and branches": main(
    `instanceOf({ functions: [[0, "01 d08603 7f" + "0340".repeat(5e4) + "0b".repeat(5e4)]] }).exports.f0();`,
    WASM,
  ),
  "a WebAssembly function with many operands": main(
    `const types = ["600000", "6000e807" + "7f".repeat(1000)];
    instanceOf({ types, functions: [[1, "00 00"], [0, "00" + "1000".repeat(2e5) + "00"]] }).exports.f1();`,
    WASM,
  ),
  "endless contexts": hoard("vm.createContext()", VM),
  "endless scripts": hoard(`vm.runInThisContext("() => " + n)`, VM),
  "scripts with timeouts, one inside the other": main(
    `const dive = (timeout) => vm.runInNewContext("for (;;) try { dive(timeout - 1) } catch {}", { dive, timeout }, { timeout });
    dive(1e6);`,
    VM,
  ),
  "shared buffers": hoard("new Uint8Array(new SharedArrayBuffer(1 << 24)).fill(1)"),
  "tiny buffers": hoard("new ArrayBuffer(200)"),
  "heap and buffers that fit only apart": main(
    "const bytes = new Uint8Array(100 << 20).fill(1), all = []; for (let n = 0; n < 2e6; n++) all.push({ n, m: n / 3 }); return bytes.length + all.length;",
  ),
  "JSON of a shared tree": main(`${SHARED_TREE} return JSON.stringify(tree).length;`),
  "JSON of a sparse array": main("return JSON.stringify(new Array(2e8)).length;"),
  "JSON parsed into many objects": main(`return JSON.parse("[" + "{},".repeat(2e7) + "{}]").length;`),
  "JSON nested deeply": main(`return JSON.parse("[".repeat(3e7) + "]".repeat(3e7)).length;`),
  "a clone of one string many times over": main(
    `${BIG_TEXT} return structuredClone(Array(100).fill(text)).length;`,
  ),
  "a clone nested deeply": main(
    "let tree = []; for (let n = 0; n < 5e5; n++) tree = [tree]; return structuredClone(tree).length;",
  ),
  "inspection of a shared tree": main(`${SHARED_TREE} for (;;) console.dir(tree, { depth: null });`),
  "a flattened shared tree": main(`${SHARED_TREE} return tree.flat(Infinity).length;`),
  "giant padding": main(`return "".padStart(5e8, "ab").toUpperCase().length;`),
  "a giant join": main(`return new Array(4e8).join("x").length;`),
  "a giant Array.from": main("return Array.from({ length: 1e9 }).length;"),
  "a giant spread": main("return [...new Array(1e9)].length;"),
  "a string spread into characters": main(`${BIG_TEXT} return [...text].length;`),
  "a string split by a pattern": main(`${BIG_TEXT} return text.split(/(?:)/).length;`),
  "a split past V8's largest array": main(
    `let text = "x"; for (let n = 0; n < 28; n++) text += text; return String.prototype.split.call(new String(text), "").length;`,
  ),
  "every match of a long string": main(`${BIG_TEXT} return text.match(/x/g).length;`),
  "a multiplying replacement": main(`let text = "xx"; for (;;) text = text.replaceAll("x", "xxxxxxxx");`),
  "a multiplying encoding": main(`let text = "%é"; for (;;) text = encodeURIComponent(text + text + text);`),
  "the keys of a large typed array": main("return Object.keys(new Uint8Array(6e7)).length;"),
  "a search of an endless array-like": main(
    "return Array.prototype.lastIndexOf.call({ length: 2 ** 53 - 1 }, 1);",
  ),
  "an endless reversal": main("return Array.prototype.reverse.call({ length: 2 ** 53 - 1 }).length;"),
  "a chain of proxies": main(
    "let link = {}; for (let n = 0; n < 1e6; n++) link = new Proxy(link, {}); return Object.keys(link);",
  ),
  "a chain of bound functions": main(
    "let call = () => 1; for (let n = 1; ; n++) { call = call.bind(null); if (n % 1e5 === 0) call(call.name); }",
  ),
  "a proxy that is an endless array": main(
    "return new Proxy([], { get: (_, key) => (key === 'length' ? Infinity : key === 'then' ? undefined : 1) });",
  ),
  "an error whose message never comes": main(
    "throw { __proto__: Error.prototype, get message() { for (;;); } };",
  ),
  "an endless stack formatter": main("Error.prepareStackTrace = () => { for (;;); }; throw new Error();"),
  "an endless chain of thenables": main("const next = { then: (resolve) => resolve(next) }; await next;"),
  "endless ticks": main("const again = () => process.nextTick(again); again(); await new Promise(() => {});"),
  "endless rejections": main("for (;;) Promise.reject(1);"),
  "endless symbols": main("for (let n = 0; ; n++) Symbol.for('key ' + n);"),
  "endless imports": main(
    `const { load } = await import("loader"); for (let n = 0; ; n++) load("absent" + n).catch(() => {});`,
  ),
  "endless refused host calls": main(
    "for (;;) { ping('x'.repeat(2e6)).catch(() => {}); ping().catch(() => {}); }",
    HOST,
  ),
  "writes that fill the quota": main(
    `const block = new Uint8Array(1 << 20);
    for (let n = 0; ; n++) await fs.writeFile("f" + n, block.fill(n).fill(n >> 8, 0, 1 << 10)).catch(() => {});`,
    FS,
  ),
  "copies that fill the quota": main(
    `await fs.writeFile("f", new Uint8Array(1 << 20)); for (let n = 0; ; n++) await fs.copyFile("f", "f" + n);`,
    FS,
  ),
  "writes that nothing awaits": main(
    `const block = new Uint8Array(1 << 22); for (let n = 0; n < 32; n++) stall(); for (;;) fs.writeFile("f", block);`,
    `${FS} import { stall } from "ws:host";`,
  ),
  "reads that nothing awaits": main(
    `await fs.writeFile("f", new Uint8Array(1 << 24)); for (;;) fs.readFile("f");`,
    FS,
  ),
  "output that alternates between streams": main(
    `for (;;) { process.stdout.write("o"); process.stderr.write("e"); }`,
  ),
  "a host answer larger than the guest's memory": main("return (await flood()).length;", HOST),
  "endless synchronous file calls": main(
    `for (let n = 0; ; n++) try { fs.writeFileSync("a", String(n)); fs.statSync("absent"); } catch {}`,
    FILES,
  ),
  "a million open descriptors": main(
    `fs.writeFileSync("a", ""); for (let n = 0; n < 1e6; n++) fs.openSync("a");`,
    FILES,
  ),
  "endless open files that are removed": main(
    `for (;;) try { fs.openSync("/tmp/a", "w"); fs.unlinkSync("/tmp/a"); } catch {}`,
    FILES,
  ),
  "endless file calls that are not awaited": main(
    `const bytes = new Uint8Array(1 << 24); for (;;) fs.writeFile("a", bytes, () => {});`,
    FILES,
  ),
  "blobs of one buffer": hoard("new Blob([new Uint8Array(1 << 24)])"),
  "open decoders": hoard(
    `((decoder) => (decoder.decode(Uint8Array.of(130), { stream: true }), decoder))(new TextDecoder("sjis"))`,
  ),
  "a long member chain": `const a = {}; export default a${".b".repeat(4e5)};`,
  "a long chain of arrows": `export default ${"a=>".repeat(3e5)}1;`,
  "a pattern nested deeply": main(`return new RegExp("(?:".repeat(2e5) + "a" + ")*".repeat(2e5)).test("a");`),
  "one name declared over and over": `let ${"a,".repeat(5e5)}a; export default 1;`,
  "endless flags on a pattern, after another mistake": `const a; export default /a/${"g".repeat(1e6)}`,
  "one name exported over and over": `const a = 1; export {${"a,".repeat(5e5)}}; export default 1;`,
};
