const { returned } = require("../support/guest.js");
const { answer, denied, openWithWorkers, parent, resultOf } = require("../support/workers.js");

const PROCESS = `import { env, exit, onSignal, unmask } from "runtime:process";`;

test("an env object is the whole environment, needs no permission, and passes a Secret's real value", async () => {
  const source = `${PROCESS} postMessage([Object.keys(env), unmask(env.MY_TOKEN), { ...process.env }]);`;
  const module = parent("return next(start({ env: { MY_TOKEN: env.API_KEY } }));", PROCESS);
  const seen = await returned(await openWithWorkers(source), module, { env: { API_KEY: "k" } });
  expect(seen).toEqual([["MY_TOKEN"], "k", { MY_TOKEN: "k" }]);
});

test("without one, a worker has the host's environment if it holds env, and never its parent's", async () => {
  const source = `${PROCESS} try { postMessage([env.PATH, "MINE" in env]); } catch (error) { postMessage(describe(error)); }`;
  const body = `return [await next(start({ permissions: ["env"] })), await next(start())];`;
  const seen = await answer(source, body, { permissions: ["env"] }, { env: { MINE: "1" } });
  expect(seen).toMatchObject([[process.env.PATH, false], denied("env")]);
});

test("onSignal throws in a worker, whatever it holds", async () => {
  const source = `${PROCESS} postMessage((await attempt(() => onSignal("SIGINT", () => {}))).code);`;
  const body = `return [await next(start({ permissions: ["signals"] })), await next(start())];`;
  expect(await answer(source, body, { permissions: ["signals"] })).toEqual([
    "ERR_PROVIDER_UNAVAILABLE",
    "ERR_CAPABILITY_DENIED",
  ]);
});

test("exit() ends only the worker, at once", async () => {
  const source = `${PROCESS} postMessage(7); try { exit(3); } finally { console.log("after"); }`;
  const result = await resultOf(source, "const value = await next(start()); await sleep(50); return value;");
  expect(result).toMatchObject({ exitCode: 0, value: 7, stdout: "", stderr: "" });
});

test("terminate() reaches the child process of a nested worker", async () => {
  const files = {
    "outer.js": `postMessage(await next(start({ permissions: ["run"] })));`,
    "worker.js": `import { Command } from "runtime:system"; postMessage((await new Command("sleep", { args: [60] }).spawn()).pid);`,
  };
  const body = `const { isAlive } = await import("ws:host"), outer = start({ permissions: "inherit" }, "outer.js");
    const pid = await next(outer), wasAlive = await isAlive(pid);
    outer.terminate();
    while (await isAlive(pid)) await sleep(50);
    return wasAlive;`;
  const isAlive = ([pid]) => {
    try {
      return process.kill(pid, 0);
    } catch {
      return false;
    }
  };
  expect(await answer(files, body, { permissions: ["run"], modules: { "ws:host": { isAlive } } })).toBe(true);
});
