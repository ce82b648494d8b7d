const { hostname, totalmem } = require("node:os");
const { matchesNode, runGuest } = require("../support/differential.js");

matchesNode("node:os", [
  "[os.EOL, os.devNull, os.endianness(), String(os.endianness)]",
  "[os.constants.signals.SIGKILL, os.constants.errno.ENOENT, os.constants.priority]",
  "[Object.keys(os.cpus()[0]), Object.keys(os.cpus()[0].times), Object.keys(os.userInfo()), os.loadavg().length]",
  "[os.platform() === process.platform, os.arch() === process.arch, os.freemem() <= os.totalmem()]",
]);

test("os describes the run, and not the host", async () => {
  const { value } = await runGuest(
    `import os from "node:os";
    export default [os.hostname(), os.totalmem(), os.tmpdir(), os.cpus().length, os.networkInterfaces()];`,
    { maxMemoryMb: 64 },
  );
  expect(value).toEqual(["workcell", 64 * 2 ** 20, "/tmp", 1, {}]);
  expect(value).not.toContain(hostname());
  expect(value).not.toContain(totalmem());
});

matchesNode("node:util", [
  "[-2, -11, -39, -9999].map(util.getSystemErrorName)",
  "util.getSystemErrorName(2)",
]);
matchesNode("node:tty", ["[tty.isatty(1), tty.isatty(-1), tty.isatty('x')]"]);
matchesNode("node:constants", [
  "[constants.O_RDWR, constants.ENOENT, constants.SIGINT, constants.RSA_NO_PADDING]",
]);
matchesNode("node:console", [
  "[console === globalThis.console, console instanceof console.Console, {} instanceof console.Console]",
]);
matchesNode("node:punycode", [
  "[punycode.toASCII('mañana.例え.com'), punycode.toUnicode('xn--maana-pta.com'), punycode.ucs2.decode('😀')]",
  "punycode.decode('é-')",
]);

matchesNode(
  "node:perf_hooks",
  [
    "[perf_hooks.performance === performance, performance.mark('a') instanceof perf_hooks.PerformanceMark]",
    "observe({ entryTypes: ['measure'] }, () => [performance.mark('b'), performance.measure('c', 'b'), performance.measure('d', 'b')])",
    "observe({ type: 'mark', buffered: true }, () => {})",
    "observe({ entryTypes: ['function'] }, () => performance.timerify(async function work() {})(1))",
    "[performance.timerify(Math.max)(1, 2), performance.timerify(Math.max).name]",
    "new PerformanceObserver(() => {}).observe({})",
  ],
  {
    prelude: `const observe = (options, act) => new Promise((resolve) => {
      new perf_hooks.PerformanceObserver((list, observer) => {
        observer.disconnect();
        resolve(list.getEntries().map(({ name, entryType }) => [name, entryType]));
      }).observe(options);
      act();
    })`,
  },
);

test("util.getCallSites gives the callers, innermost first, as loggers ask for them", async () => {
  const { value } = await runGuest(
    `import { getCallSites } from "node:util";
    const inner = () => getCallSites(2);
    export default function outer() { return inner(); }`,
  );
  expect(value).toMatchObject([
    { functionName: "inner", scriptName: "/workspace/__entry__", lineNumber: 2 },
    { functionName: "outer", lineNumber: 3 },
  ]);
});

test("a clone refuses what worker_threads.markAsUncloneable was given, wherever it lies", async () => {
  const { value } = await runGuest(
    `import { markAsUncloneable } from "node:worker_threads";
    const marked = {};
    markAsUncloneable(marked);
    const clone = (value) => { try { return structuredClone(value); } catch (error) { return error.name; } };
    export default [marked, { a: [new Map([[1, marked]])] }, { a: 1 }].map(clone);`,
  );
  expect(value).toEqual(["DataCloneError", "DataCloneError", { a: 1 }]);
});

test("a vm context has Iterator on every Node, as the main one does", async () => {
  const source = `import vm from "node:vm"; export default vm.runInNewContext("Iterator.from([1, 2]).drop(1).next().value");`;
  expect((await runGuest(source)).value).toBe(2);
});
