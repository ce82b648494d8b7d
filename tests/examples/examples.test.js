// Runs each example with the command that examples/README.md gives.
const { execFile, execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const { cpSync } = require("node:fs");
const { dirname, join } = require("node:path");
const { createInterface } = require("node:readline");
const { Readable } = require("node:stream");
const { promisify } = require("node:util");
const { newDirectory } = require("../support/directories.js");

const cwd = join(__dirname, "../..");
const binOf = (name, file) => join(dirname(require.resolve(`${name}/package.json`)), "bin", file);
const node = (...args) => promisify(execFile)(process.execPath, args, { cwd });
const linesOf = (input) => createInterface({ input })[Symbol.asyncIterator]();

test("the agent adds up a hundred files in one run", async () => {
  expect(await node("examples/agent.mjs")).toEqual({
    stdout: "Called read\nCalled exec\nThe 100 orders add up to 5050.\n",
    stderr: "",
  });
});

test("the host module's tests pass under Jest's defaults", async () => {
  const { stdout } = await node(binOf("jest", "jest.js"), "--config", "{}", "--json", "examples/host-module");
  expect(JSON.parse(stdout)).toMatchObject({ success: true, numPassedTests: 4, numTotalTests: 4 });
});

test.each([
  ["y", true],
  ["n", false],
])("the refactor of a real project shows its patch, and takes the answer %s", async (answer, isApplied) => {
  const project = newDirectory();
  cpSync(join(cwd, "js/host/base"), project, { recursive: true });
  const git = (args, input) => execFileSync("git", args, { cwd: project, input, encoding: "utf8" });
  git(["init", "-q"]);
  git(["add", "."]);

  const running = node("examples/refactor.mjs", project, "codeOf", "errorCodeOf");
  running.child.stdin.end(`${answer}\n`);
  const { stdout: patch } = await running;
  expect(patch).toContain("+export function errorCodeOf(");
  expect(git(["diff"]).includes("+export function errorCodeOf(")).toBe(isApplied);
  if (isApplied) git(["apply", "--reverse"], patch);
  expect(git(["diff"])).toBe("");
});

test.each(["SIGTERM", "SIGKILL"])("a refund waits through a %s, and is paid once", async (signal) => {
  const storage = join(newDirectory(), "shop.db");
  const log = [];
  let server;
  async function start() {
    const options = { cwd, env: { ...process.env, PORT: "0" }, stdio: ["ignore", "pipe", "inherit"] };
    server = spawn(process.execPath, ["examples/refunds.mjs", storage], options);
    const lines = createInterface({ input: server.stdout }).on("line", (line) => log.push(line));
    const url = (await once(lines, "line"))[0].split(" ").at(-1);
    return (path, method = "POST") => fetch(url + path, { method });
  }
  const stop = async () => server.kill(signal) && (await once(server, "close"));

  try {
    let call = await start();
    for (const order of ["A17", "B2"]) expect((await call(`/refunds/${order}`)).status).toBe(202);
    const pending = async () => (await call("/pending", "GET")).json();
    while ((await pending()).length < 2);
    await stop();

    call = await start();
    expect((await call("/refunds/A17")).status).toBe(409);
    expect(await (await call("/refunds/A17/approve")).text()).toBe("Asking about A17\nA17 is refunded\n");
    expect((await call("/refunds/A17/approve")).status).toBe(404);
    expect(await pending()).toMatchObject([{ id: "B2", payload: { order: "B2" } }]);
    expect(await (await call("/refunds/B2/decline")).text()).toBe("Asking about B2\nB2 is declined\n");
  } finally {
    await stop();
  }
  expect(log.filter((line) => line.startsWith("Paid"))).toEqual([expect.stringMatching(/^Paid A17 /)]);
});

describe("the server", () => {
  let server;
  let log;
  let url;
  const logged = async () => (await log.next()).value;
  const post = (body, options) => fetch(url, { method: "POST", body, ...options });

  beforeAll(async () => {
    await node(binOf("typescript", "tsc"), "-p", "examples").catch(({ stdout }) => {
      throw new Error(`The server does not compile:\n${stdout}`);
    });
    const options = { cwd, env: { ...process.env, PORT: "0" }, stdio: ["ignore", "pipe", "inherit"] };
    server = spawn(process.execPath, ["examples/dist/server.mjs"], options);
    log = linesOf(server.stdout);
    url = `${(await logged()).match(/http:\/\/127\.0\.0\.1:\d+$/)[0]}/run`;
  });

  afterAll(async () => {
    if (server?.kill()) await once(server, "exit");
  });

  test("sends output and the value", async () => {
    const response = await post('console.log("out"); console.error("err"); export default 42;');
    expect((await response.text()).trimEnd().split("\n").map(JSON.parse)).toMatchObject([
      { name: "stdout", value: "out\n" },
      { name: "stderr", value: "err\n" },
      { name: "exit", code: 0, result: 42 },
    ]);
    expect(await logged()).toMatch(/ completed$/);
  });

  test("sends output while the run goes on, and cancels it when the client leaves", async () => {
    const response = await post(`export default () => {
      console.log("started");
      return new Promise((resolve) => setTimeout(resolve, 50_000));
    };`);
    const body = Readable.fromWeb(response.body);
    const [chunk] = await once(body, "data");
    const event = JSON.parse(chunk);
    expect(event).toMatchObject({ name: "stdout", value: "started\n" });
    body.destroy();
    expect(await logged()).toBe(`Run ${event.id} cancelled`);
  });

  test.each([
    [400, 'export { default } from "left-pad";', {}, "left-pad"],
    [403, "export default 1;", { headers: { origin: "http://localhost" } }, "web pages"],
    [404, undefined, { method: "GET" }, "POST"],
    [413, " ".repeat(100_001), {}, "too long"],
  ])("refuses with %i", async (status, body, options, reason) => {
    const response = await post(body, options);
    expect([response.status, await response.text()]).toEqual([status, expect.stringContaining(reason)]);
  });
});
