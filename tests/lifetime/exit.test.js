const { newStoragePath } = require("../support/application.js");
const { BUSY } = require("./kit.js");
const { ending, saidBy } = require("./process.js");

/** Node's report of `new Error("boom")`, and nothing after it. */
const ONLY_BOOM = /\nError: boom\n( {4}at .*\n)+\nNode\.js v[\d.]+\n$/;

describe.each(Object.keys(BUSY))("with a guest %s", (state) => {
  test.concurrent("process.exit() runs the listeners and keeps its code", async () => {
    const application = async ({ makeBusy, say }, state) => {
      await makeBusy(state);
      process.on("exit", say).exit(7);
    };
    expect(await ending(application, { data: state })).toEqual({ exit: 7, stderr: "", said: [7] });
  });

  test.concurrent("an uncaught exception is printed and exits with 1", async () => {
    const application = async ({ makeBusy, say }, state) => {
      await makeBusy(state);
      process.on("exit", say);
      throw new Error("boom");
    };
    const stderr = expect.stringMatching(ONLY_BOOM);
    expect(await ending(application, { data: state })).toEqual({ exit: 1, stderr, said: [1] });
  });

  test.concurrent("worker.terminate() frees the storage file, and the run reads as interrupted", async () => {
    const application = async ({ inWorker, once, open, outcome, say }, data) => {
      const worker = inWorker(async ({ makeBusy, parentPort }, { state, storage }) => {
        await makeBusy(state, { storage });
        parentPort.postMessage("busy");
        if (state.includes("clock")) for (;;);
      }, data);
      await once(worker, "message");
      say(await worker.terminate());
      const workspace = open({}, { storage: data.storage });
      say(await outcome(workspace, "return 7;"));
      say((await (await workspace.runtime.getExec("busy")).result()).error.code);
    };
    const data = { state, storage: newStoragePath() };
    expect(await saidBy(application, { data })).toEqual([1, 7, "ERR_INTERRUPTED"]);
  });

  test.concurrent("process.exit() ends an application whose guest belongs to a worker thread", async () => {
    const application = async ({ inWorker, once }, state) => {
      const worker = inWorker(async ({ makeBusy, parentPort }, state) => {
        await makeBusy(state);
        parentPort.postMessage("busy");
      }, state);
      await once(worker, "message");
      process.exit(7);
    };
    expect(await ending(application, { data: state })).toEqual({ exit: 7, stderr: "", said: [] });
  });
});

test.concurrent.each([0, 1, 2, 5, 15])("process.exit() %d ms into a burst of starting runs", async (data) => {
  const application = async ({ open, run, sleep }, delay) => {
    const workspace = open();
    for (let n = 0; n < 20; n++) run(workspace, "for (;;) await fs.readdir('.');");
    await sleep(delay);
    process.exit(7);
  };
  expect(await ending(application, { data })).toEqual({ exit: 7, stderr: "", said: [] });
});

test.concurrent("process.exit() inside a host function", async () => {
  const application = ({ open, run }) => {
    const workspace = open({ modules: { "ws:host": { leave: () => process.exit(7) } } });
    run(workspace, "await leave();", { imports: `import { leave } from "ws:host";` });
  };
  expect(await ending(application)).toEqual({ exit: 7, stderr: "", said: [] });
});

test.concurrent("a run in flight keeps Node alive, though nobody awaits it", async () => {
  const application = ({ open, outcome, say }) => {
    outcome(open(), "await new Promise((done) => setTimeout(done, 500)); return 7;").then(say);
  };
  expect(await saidBy(application)).toEqual([7]);
});

test.concurrent("a workspace that is idle and not closed does not keep Node alive", async () => {
  const application = async ({ open, outcome, say }) => {
    globalThis.kept = open();
    say(await outcome(globalThis.kept, "return 7;"));
    // This fires only if something else keeps the event loop turning.
    setTimeout(say, 1000, "still alive").unref();
  };
  expect(await saidBy(application)).toEqual([7]);
});
