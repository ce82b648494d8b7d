const { execFile } = require("node:child_process");
const { join } = require("node:path");
const { promisify } = require("node:util");

const SCRIPT = `
  const { WorkerJavaScriptBackend, Workspace } = require("workcell");
  const { setTimeout: sleep } = require("node:timers/promises");
  const modules = { "ws:desk": { ask: (_, context) => context.interrupt(null) } };
  const backend = new WorkerJavaScriptBackend({ onInterrupt: "replay", modules });
  const { runtime } = new Workspace({ backends: [backend] });
  const source = 'import { ask } from "ws:desk"; console.log("before"); console.log(await ask());';
  const start = (id) => runtime.exec(source, { id, encoding: "utf8" });
  const outputs = {};
  const follow = (handle) => void handle.result().then(({ stdout }) => (outputs[handle.id] = stdout));
  const collect = async () => {
    for (let round = 0; round < 4; round++) await sleep(50).then(gc);
  };

  (async () => {
    await start("readAtOnce").then(follow);
    const held = { whileWaiting: await start("whileWaiting"), afterwards: await start("afterwards") };
    for (const id of ["dropped", "foundAgain", "killed"]) await start(id);
    while ((await runtime.pending()).length < 6);
    await collect();
    follow(held.whileWaiting);
    delete held.whileWaiting;
    await runtime.getExec("foundAgain", { encoding: "utf8" }).then(follow);
    await collect();
    await runtime.killExec("killed");
    for (const { id, callId } of await runtime.pending()) await runtime.respond(id, callId, "after");
    follow(held.afterwards);
    for (const id of ["dropped", "killed"]) await runtime.getExec(id, { encoding: "utf8" }).then(follow);
  })();
  process.on("exit", () => console.log(JSON.stringify(outputs)));
`;

test("a waiting run loses no reader and no output to the garbage collector", async () => {
  const cwd = join(__dirname, "../..");
  const { stdout } = await promisify(execFile)(process.execPath, ["--expose-gc", "-e", SCRIPT], {
    cwd,
    env: process.env,
  });
  const whole = "before\nafter\n";
  expect(JSON.parse(stdout)).toEqual({
    readAtOnce: whole,
    whileWaiting: whole,
    afterwards: whole,
    dropped: whole,
    foundAgain: whole,
    killed: "before\n",
  });
});
