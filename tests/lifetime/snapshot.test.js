// Isolates made by node::NewIsolate, which is how every platform but Linux x64 gets them.
const { ending, saidBy } = require("./process.js");

const env = { WORKCELL_NODE_SNAPSHOT: "1" };
const hoard = (item) => `const all = []; for (let n = 0; ; n++) all.push(${item});`;

test.concurrent.each(
  [
    [
      "files and modules",
      `await fs.writeFile("a", (await import("node:path")).sep); return fs.readFile("a", "utf8");`,
      "/",
    ],
    ["no Node", "return [typeof require, typeof Temporal].join();", "undefined,undefined"],
    ["no eval", `try { eval("1"); } catch (error) { return error.name; }`, "EvalError"],
    ["stacks", `return new Error("e").stack.includes("entry");`, true],
    [
      "recursion",
      "try { (function again() { again(); })(); } catch (error) { return error.name; }",
      "RangeError",
    ],
    [
      "an unhandled rejection",
      "Promise.reject(1); await new Promise((done) => setTimeout(done, 5e3));",
      "ERR_UNHANDLED_REJECTION",
    ],
    ["the timeout", "for (;;);", "ERR_TIMEOUT", 500],
    ["the ceiling on objects", hoard("{ n }"), "ERR_MEMORY_LIMIT"],
    ["the ceiling on large arrays", hoard("new Array(1e6).fill(n)"), "ERR_MEMORY_LIMIT"],
    [
      "the ceiling on buffers",
      `try { ${hoard("new Uint8Array(1 << 20)")} } catch (error) { return error instanceof RangeError && "ERR_MEMORY_LIMIT"; }`,
      "ERR_MEMORY_LIMIT",
    ],
    [
      "garbage beyond the ceiling",
      "for (let n = 0; n < 300; n++) new Array(1e5).fill(new Uint8Array(1e6)); return 7;",
      7,
    ],
    [
      "V8's tasks",
      `let isFreed = false;
     const registry = new FinalizationRegistry(() => { isFreed = true; });
     while (!isFreed) {
       registry.register(new Array(1e6).fill(0));
       await new Promise((done) => setTimeout(done, 1));
     }
     return typeof registry;`,
      "object",
    ],
  ].map(([name, body, expected, timeoutMs = 30_000]) => ({ name, body, expected, timeoutMs })),
)("with Node's snapshot: $name", async ({ expected, ...data }) => {
  const application = async ({ open, outcome, say }, { body, timeoutMs, peakMemory }) => {
    const workspace = open({ maxMemoryMb: 32, allowEval: false });
    say(await outcome(workspace, body, { timeoutMs }), await outcome(workspace, "return 7;"));
    say(require(peakMemory).peakRssMb() < 400);
  };
  data.peakMemory = require.resolve("../support/peak-memory.js");
  expect(await saidBy(application, { env, data })).toEqual([expected, 7, true]);
});

test.concurrent.each(["spinning", "awaiting a host call", "inside an uninterruptible built-in"])(
  "with Node's snapshot: a terminated worker, then process.exit(), with a guest %s",
  async (data) => {
    const application = async ({ inWorker, makeBusy, once }, state) => {
      const worker = inWorker(async ({ makeBusy, parentPort }, state) => {
        await makeBusy(state);
        parentPort.postMessage("busy");
      }, state);
      await once(worker, "message");
      await worker.terminate();
      await makeBusy(state);
      process.exit(7);
    };
    expect(await ending(application, { env, data })).toEqual({ exit: 7, stderr: "", said: [] });
  },
);
