const { WorkerJavaScriptBackend, Workspace } = require("workcell");

test("close() lets a run that a durable run's call has started finish", async () => {
  const nested = {};
  nested.promise = new Promise((resolve) => Object.assign(nested, { resolve }));
  const other = ({ runtime }) => ({
    async run() {
      const handle = await runtime.exec("setTimeout(() => {}, 300)", { backend: "inner" });
      nested.resolve();
      return (await handle.result()).exitCode;
    },
  });
  const workspace = new Workspace({
    backends: [
      new WorkerJavaScriptBackend({ onInterrupt: "replay", modules: { "ws:other": other } }),
      new WorkerJavaScriptBackend({ id: "inner" }),
    ],
  });
  await workspace.runtime.exec('import { run } from "ws:other"; return await run();', { id: "outer" });
  await nested.promise;
  await workspace.close();
  expect((await (await workspace.runtime.getExec("outer")).result()).value).toBe(0);
  await workspace.close();
});
