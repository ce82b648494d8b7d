// Thread isolation handles crash signals for guests. The application must not notice.
const { ending, saidBy } = require("./process.js");

const isolation = "thread";
const SIGNALS = ["SIGSEGV", "SIGTRAP", "SIGILL", "SIGBUS", "SIGABRT"];

test.concurrent("process.abort() still aborts", async () => {
  const application = async ({ makeBusy }) => {
    await makeBusy("spinning");
    process.abort();
  };
  expect(await ending(application, { isolation })).toMatchObject({ exit: "SIGABRT", said: [] });
});

test.concurrent("the application's own heap running out still ends it", async () => {
  const application = async ({ makeBusy }) => {
    await makeBusy("awaiting a timer");
    for (const all = []; ; ) all.push(new Array(1e4).fill(0));
  };
  expect(await ending(application, { isolation, flags: ["--max-old-space-size=32"] })).toMatchObject({
    exit: "SIGABRT",
    stderr: expect.stringContaining("heap out of memory"),
  });
});

test.concurrent.each([...SIGNALS, "SIGTERM", "SIGINT"])(
  "%s sent to the application still kills it",
  async (data) => {
    const application = async ({ makeBusy }, signal) => {
      await makeBusy("spinning");
      process.kill(process.pid, signal);
    };
    expect(await ending(application, { isolation, data })).toEqual({ exit: data, stderr: "", said: [] });
  },
);

test.concurrent.each(SIGNALS)("a listener for %s from before the first run is still called", async (data) => {
  const application = async ({ makeBusy, say, until }, signal) => {
    let heard = 0;
    process.on(signal, () => heard++);
    const { workspace } = await makeBusy("spinning");
    for (const count of [1, 2]) {
      process.kill(process.pid, signal);
      await until(() => heard === count);
    }
    await workspace.close();
    say(heard);
  };
  expect(await saidBy(application, { isolation, data })).toEqual([2]);
});

test.concurrent("an out-of-bounds WebAssembly access in the application still throws", async () => {
  const application = async ({ open, outcome, say }) => {
    const workspace = open();
    await outcome(workspace, "");
    // (module (memory 1) (func (export "f") (result i32) (i32.load (i32.const -1))))
    const hex = "0061736d010000000105016000017f030201000503010001070501016600000a09010700417f2802000b";
    const { instance } = await WebAssembly.instantiate(Buffer.from(hex, "hex"));
    for (const _ of [1, 2]) await (async () => instance.exports.f())().catch((error) => say(error.name));
    say(await outcome(workspace, "return 7;"));
  };
  expect(await saidBy(application, { isolation })).toEqual(["RuntimeError", "RuntimeError", 7]);
});
