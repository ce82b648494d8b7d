const { outputOf } = require("../support/application.js");
const { evaluate, main, open } = require("../support/guest.js");

const IMPORTS = 'import { offSignal, onSignal, signals } from "runtime:process";';

/** Resolves once `setup` has run. The guest then waits for `finish(value)`. */
async function start(setup, execOptions = {}) {
  let onReady;
  const isReady = new Promise((resolve) => {
    onReady = resolve;
  });
  const workspace = open({ permissions: ["signals"], modules: { "ws:test": { ready: () => onReady() } } });
  const body = `return new Promise((finish) => { ${setup}; ready(); setInterval(() => {}, 1000); });`;
  const handle = await workspace.runtime.exec(
    main(body, `${IMPORTS} import { ready } from "ws:test";`),
    execOptions,
  );
  await isReady;
  return { workspace, handle, result: handle.result() };
}

describe("the functions", () => {
  const outcomes = (calls) =>
    `return [${calls}].map((call) => { try { return call(); } catch (error) { return [error.name, error.code]; } });`;

  test("need the permission", async () => {
    const calls = 'signals, () => onSignal("SIGINT", () => {}), () => offSignal("SIGINT", () => {})';
    expect(await evaluate(outcomes(calls), IMPORTS)).toEqual(
      Array(3).fill(["NotAllowedError", "ERR_CAPABILITY_DENIED"]),
    );
  });

  test("take three names, and functions", async () => {
    const calls =
      'signals, () => onSignal("SIGKILL", () => {}), () => onSignal("SIGINT", 1), () => offSignal("INT", () => {})';
    expect(await evaluate(outcomes(calls), IMPORTS, { permissions: ["signals"] })).toEqual([
      ["SIGINT", "SIGTERM", "SIGHUP"],
      ...Array(3).fill(["TypeError", expect.any(String)]),
    ]);
  });

  test("work at module scope, and do not prolong a run", async () => {
    expect(
      await evaluate("return 1;", `${IMPORTS} onSignal("SIGINT", () => {});`, { permissions: ["signals"] }),
    ).toBe(1);
  });
});

test("kill(name) calls that name's handlers in order, and the run goes on", async () => {
  const { handle, result } = await start(`const seen = [];
    const removed = () => seen.push("removed");
    onSignal("SIGINT", removed);
    onSignal("SIGINT", (name) => seen.push("a " + name));
    onSignal("SIGINT", (name) => seen.push("b " + name));
    offSignal("SIGINT", removed);
    onSignal("SIGHUP", (name) => finish([...seen, name]))`);
  for (const name of ["SIGINT", "SIGINT", "SIGHUP"]) await handle.kill(name);
  expect((await result).value).toEqual(["a SIGINT", "b SIGINT", "a SIGINT", "b SIGINT", "SIGHUP"]);
});

test("a handler can be added again after the last was removed", async () => {
  const { handle, result } = await start(
    'onSignal("SIGINT", finish); offSignal("SIGINT", finish); onSignal("SIGTERM", finish)',
  );
  await handle.kill("SIGTERM");
  expect((await result).value).toBe("SIGTERM");
});

test.each([
  ["kill()", ({ handle }) => handle.kill()],
  ["SIGKILL", ({ handle }) => handle.kill("SIGKILL")],
  ["a signal with no handler", ({ handle }) => handle.kill("SIGINT")],
  ["a signal whose handler was removed", ({ handle }) => handle.kill("SIGHUP")],
  ["close()", ({ workspace }) => workspace.close()],
  ["an AbortSignal", (_, controller) => controller.abort()],
])("%s cancels the run", async (_, end) => {
  const controller = new AbortController();
  const setup = 'onSignal("SIGTERM", finish); onSignal("SIGHUP", finish); offSignal("SIGHUP", finish)';
  const started = await start(setup, { signal: controller.signal });
  await end(started, controller);
  expect((await started.result).exitCode).toBe(130);
});

test("a second signal cancels a run whose handler removes itself", async () => {
  const { handle, result } = await start(
    'onSignal("SIGINT", function first() { offSignal("SIGINT", first); })',
  );
  await Promise.all([handle.kill("SIGINT"), handle.kill("SIGINT")]);
  expect((await result).exitCode).toBe(130);
});

test("a handler that throws fails the run", async () => {
  const { handle, result } = await start('onSignal("SIGINT", () => { throw new Error("in handler"); })');
  await handle.kill("SIGINT");
  expect(await result).toMatchObject({ exitCode: 1, error: { message: "in handler" } });
});

test("the timeout still applies", async () => {
  const { handle, result } = await start('onSignal("SIGINT", () => { for (;;); })', { timeoutMs: 1000 });
  await handle.kill("SIGINT");
  expect((await result).error.code).toBe("ERR_TIMEOUT");
});

test("the application's own signals do not reach a guest", async () => {
  const source = main(
    `let seen = "nothing"; onSignal("SIGHUP", (name) => { seen = name; });
    await (await import("ws:test")).raise(); await new Promise((resolve) => setTimeout(resolve, 20)); return seen;`,
    IMPORTS,
  );
  const body = `const raise = () => new Promise((resolve) => { process.once("SIGHUP", () => resolve(null)); process.kill(process.pid, "SIGHUP"); });
    const backend = new WorkerJavaScriptBackend({ isolation, permissions: ["signals"], modules: { "ws:test": { raise } } });
    const handle = await new Workspace({ backends: [backend] }).runtime.exec(${JSON.stringify(source)});
    console.log((await handle.result()).value);`;
  expect(await outputOf(body)).toBe("nothing\n");
});
