const { matchesNode } = require("../support/differential.js");
const { evaluate, main, open, returned, run } = require("../support/guest.js");

const VM = `import vm from "node:vm";`;

matchesNode(
  "node:vm",
  [
    `after({ a: 1 }, "a += 1; var b = 2; c = 3; let d = 4; function e() {} this.f = 5; a + d")`,
    `after({}, "'use strict'; var a = 1; function b() {} globalThis.c = 2")`,
    `after({}, "'use strict'; undeclared = 1")`,
    `after({}, "undeclared")`,
    `after({ a: 1, b: 2 }, "[delete a, typeof a, 'b' in this, Object.keys(this)].join()")`,
    `after({}, "Object.defineProperty(this, 'a', { value: 1, enumerable: true }); a = 2; a")`,
    `after({ a: 1 }, "JSON.stringify(Object.getOwnPropertyDescriptor(this, 'a'))")`,
    `after({ seen: [], set a(value) { this.seen.push(value); }, get a() { return 7; } }, "a = 1; a = 2; a")`,
    `vm.runInNewContext("a + b", Object.create({ a: 1 }, { b: { value: 2 } }))`,
    `vm.runInNewContext("a", new Proxy({ a: 1 }, { get: (_, key) => key }))`,
    `vm.runInNewContext("[typeof process, typeof require, typeof setTimeout, typeof Buffer, typeof Intl, typeof WebAssembly].join()")`,
    `[vm.runInNewContext("[]") instanceof Array, Array.isArray(vm.runInNewContext("[]")), vm.runInThisContext("[]") instanceof Array]`,
    `[vm.runInNewContext("Array.prototype.extra = 1"), [].extra]`,
    `vm.runInNewContext("(async () => (await wait()) + 1)()", { wait: async () => 1 })`,
    `vm.runInNewContext("eval('1 + 1')")`,
    `vm.runInNewContext("eval('1 + 1')", {}, { contextCodeGeneration: { strings: false } })`,
    `{ const box = vm.createContext({ n: 0 }), script = new vm.Script("++n");
      box.self = box;
      vm.runInContext("const kept = 5", box);
      script.runInContext(box);
      box.n *= 10;
      return [script.runInContext(box), script.runInNewContext({ n: 7 }), vm.runInContext("self === this && kept", box)]; }`,
    `[vm.runInThisContext("var fromScript = 3; typeof after"), globalThis.fromScript]`,
    "[vm.isContext({}), vm.isContext(vm.createContext())]",
    `new vm.Script("let let")`,
    `vm.runInContext("1", {})`,
    "vm.createContext(1)",
    `vm.runInThisContext("1", { timeout: 0 })`,
    `vm.runInThisContext("throw 1", { timeout: 5000 })`,
    `vm.runInNewContext("\\n new Error().stack", {}, { filename: "made.js", lineOffset: 10 }).split("\\n")[1]`,
    `vm.compileFunction("return a + b + c", ["a"], { parsingContext: vm.createContext({ b: 2 }), contextExtensions: [{ c: 3 }] })(1)`,
    `String(vm.compileFunction("return a", ["a", "b"]))`,
    `vm.compileFunction("}, function () {")`,
    `messageOf(() => vm.runInNewContext("try { for (;;); } finally { for (;;); }", {}, { timeout: 20 }))`,
    "endless(20)",
    `messageOf(() => vm.runInThisContext("Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)", { timeout: 20 }))`,
    `vm.runInNewContext("try { inner() } catch (error) { error.message }", { inner: () => endless(20) }, { timeout: 20000 })`,
    `messageOf(() => vm.runInNewContext("for (;;) try { inner() } catch {}", { inner: () => endless(20000) }, { timeout: 20 }))`,
  ].map((text) => (text.startsWith("{") ? `(() => ${text})()` : text)),
  {
    prelude: `const after = (sandbox, code) => [vm.runInNewContext(code, sandbox), sandbox];
      const endless = (timeout) => vm.runInThisContext("for (;;);", { timeout })`,
  },
);

test("allowEval: false refuses every way in", async () => {
  const body = `return [() => new vm.Script("1"), () => vm.createContext(), () => vm.compileFunction(""), () => vm.runInThisContext("1")]
    .map((act) => { try { act(); } catch ({ name }) { return name; } });`;
  expect(await evaluate(body, VM, { allowEval: false })).toEqual(Array(4).fill("EvalError"));
});

test("a script's timeout does not undo the end of the run", async () => {
  const exit = `vm.runInNewContext("exit(3)", { exit: process.exit }, { timeout: 5000 }); console.log("after");`;
  expect(await run(open(), main(exit, VM))).toMatchObject({ exitCode: 3, stdout: "" });
  const endless = `for (;;) try { vm.runInThisContext("for (;;);", { timeout: 1 }); } catch {}`;
  expect((await run(open(), main(endless, VM), { timeoutMs: 300 })).error.code).toMatch(/TIME/);
});

test("what a context makes can be a run's value", async () => {
  expect(await evaluate(`return vm.runInNewContext("({ list: [1, { a: 2 }] })");`, VM)).toEqual({
    list: [1, { a: 2 }],
  });
});

test("a context has the run's time zone", async () => {
  const source = main(`return vm.runInNewContext("new Date(0).getHours()");`, VM);
  expect(await returned(open(), source, { env: { TZ: "Asia/Tokyo" } })).toBe(9);
});

test("contexts that are no longer used are given back", async () => {
  const body = `let sum = 0; for (let n = 0; n < 600; n++) sum += vm.runInNewContext("a", { a: 1 }); return sum;`;
  expect(await evaluate(body, VM, { maxMemoryMb: 32 })).toBe(600);
});

test("what a sandbox's getter throws reaches the script", async () => {
  const body = `return vm.runInNewContext("try { a } catch (error) { error }", { get a() { throw 7; } });`;
  expect(await evaluate(body, VM)).toBe(7);
});

// Node itself can lose the outer timeout here.
test("an inner timeout does not undo an outer one", async () => {
  const body = `const inner = () => vm.runInThisContext("for (;;);", { timeout: 5 });
    try { vm.runInNewContext("for (;;) try { inner() } catch {}", { inner }, { timeout: 50 }); } catch ({ message }) { return message; }`;
  expect(await evaluate(body, VM)).toBe("Script execution timed out after 50ms");
});

test("a script can import", async () => {
  const options = "{ importModuleDynamically: vm.constants.USE_MAIN_CONTEXT_DEFAULT_LOADER }";
  expect(
    await evaluate(`return (await vm.runInThisContext("import('node:path')", ${options})).sep;`, VM),
  ).toBe("/");
});
