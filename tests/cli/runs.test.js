const { join } = require("node:path");
const { WorkerJavaScriptBackend, Workspace } = require("workcell");
const { directoryWith, refused, succeeded, workcell } = require("../support/command-line.js");
const { startBare } = require("../support/mcp.js");

const ASKS = `import { ask } from "ws:desk";
  import fs from "node:fs";
  export default async (questions) => {
    fs.appendFileSync("log", "once");
    console.log("asking");
    console.error("é");
    return await Promise.all(questions.map((question) => ask(question)));
  };`;

function application(cwd) {
  const modules = { "ws:desk": { ask: ([question], context) => context.interrupt(question) } };
  const backends = [undefined, "other"].map(
    (id) => new WorkerJavaScriptBackend({ id, onInterrupt: "replay", modules }),
  );
  return new Workspace({ storage: join(cwd, "a.db"), backends });
}

/** A storage whose runs, each given as its `exec` options, wait for an answer to each item of their input. */
async function setUp(...runs) {
  const cwd = directoryWith({ "one.js": "export default 1" });
  const workspace = application(cwd);
  for (const options of runs) await workspace.runtime.exec(ASKS, options);
  const count = runs.flatMap(({ input }) => input).length;
  while ((await workspace.runtime.pending()).length < count);
  await workspace.close();
  return { cwd, cli: (...args) => workcell(cwd, ...args, "--storage", "a.db") };
}

async function finish(cwd, id) {
  const workspace = application(cwd);
  try {
    const { value } = await (await workspace.runtime.getExec(id)).result();
    return { value, log: await workspace.fs.readFile("/workspace/log", "utf8") };
  } finally {
    await workspace.close();
  }
}

test("a run is listed, shown and answered, and only its application resumes it", async () => {
  const { cwd, cli } = await setUp({ id: "r", input: ["a", "b"], commit: "on-success" });
  const json = async (...args) => JSON.parse((await cli("runs", ...args, "--json")).stdout);
  const [{ pending }] = await json();
  const lines = pending.map(
    (call) => `  ${call.callId} ${new Date(call.since).toJSON()} "${call.payload}"\n`,
  );
  expect(await cli("runs")).toEqual(succeeded(`waiting    worker-javascript r\n${lines.join("")}`));
  expect(await cli("runs", "r")).toEqual({ code: 0, stdout: "asking\n", stderr: "é\n" });

  const [a, b] = ["a", "b"].map((question) => pending.find(({ payload }) => payload === question));
  expect(await cli("runs", "r", "--answer", "1")).toEqual(refused(1, /2 waiting calls.*--call/));
  expect(await json("r", "--answer", "null", "--call", a.callId)).toMatchObject({ pending: [b] });
  expect(await cli("runs", "r", "--answer", "1", "--call", a.callId)).toEqual(refused(1, /no such call/));
  const suspended = succeeded("suspended  worker-javascript r\n");
  expect(await cli("runs", "r", "--answer", '"yes"')).toEqual(suspended);
  expect(await cli("runs", "r", "--answer", "1")).toEqual(refused(1, /not waiting/));

  expect(await cli("run", "one.js")).toEqual(succeeded("1\n"));
  expect(await cli("runs")).toEqual(suspended);
  expect(await finish(cwd, "r")).toEqual({ value: [null, "yes"], log: "once" });
  expect(await cli("runs")).toEqual(succeeded("exit 0     worker-javascript r\n"));
  expect((await cli("runs", "r")).stdout).toBe('asking\n[null,"yes"]\n');
  expect(await json("r")).toMatchObject({
    exitCode: 0,
    stdout: "asking\n",
    stderr: "é\n",
    value: [null, "yes"],
  });
});

test("ids are told apart by backend, and a guest's control characters are escaped", async () => {
  const payload = "\x1b[2J\x9b2J\n";
  const { cli } = await setUp({ id: "r", input: [payload] }, { id: "r", input: [1], backend: "other" });
  expect(await cli("runs", "s")).toEqual(refused(1, /no run "s"/));
  expect(await cli("runs", "r", "--answer", "1")).toEqual(refused(1, /--backend/));
  expect(await cli("runs", "r", "--answer", "1", "--backend", "other")).toEqual(
    succeeded("suspended  other r\n"),
  );
  const [plain, json] = [await cli("runs"), await cli("runs", "--json")];
  expect((plain.stdout + json.stdout).replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
  expect(JSON.parse(json.stdout)[0].pending[0].payload).toBe(payload);
});

test("the MCP server leaves a run that could resume, and serves the command meanwhile", async () => {
  const { cwd, cli } = await setUp({ id: "r", input: [1] }, { id: "s", input: [2] });
  await cli("runs", "r", "--answer", "10");
  const server = await startBare(["--storage", "a.db"], { cwd });
  expect(await server.call("exec", { command: "export default 1" })).toMatchObject({ isError: false });
  expect(await cli("runs", "s", "--answer", "20")).toEqual(succeeded("suspended  worker-javascript s\n"));
  server.child.stdin.end();
  await server.closed;
  expect([(await finish(cwd, "r")).value, (await finish(cwd, "s")).value]).toEqual([[10], [20]]);
});

test("a missing storage is not created", async () => {
  expect(await workcell(directoryWith(), "runs", "--storage", "a.db")).toEqual(refused(1, /does not exist/));
});
