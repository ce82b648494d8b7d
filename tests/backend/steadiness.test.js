// What must not hold up the application's event loop. Turns are counted, and no clock is read.
const { main, open, run } = require("../support/guest.js");

/** The most times that `body` calls `step` within one turn of the event loop. */
async function mostInOneTurn(body) {
  let [steps, most, immediate] = [0, 0];
  const turn = () => {
    steps = 0;
    immediate = setImmediate(turn);
  };
  turn();
  await body(() => {
    most = Math.max(most, ++steps);
  }).finally(() => clearImmediate(immediate));
  return most;
}

test("output that alternates between the streams is handed out over many turns, and none is lost", async () => {
  const workspace = open();
  const body = `for (let n = 0; n < 10000; n++) { process.stdout.write("a"); process.stderr.write("b"); }`;
  expect(await run(workspace, main(body), { id: "job" })).toMatchObject({ stdout: "a".repeat(10_000) });
  let text = "";
  const most = await mostInOneTurn(async (step) => {
    for await (const { value = "" } of await workspace.runtime.getExec("job", { encoding: "utf8" })) {
      text += value;
      step();
    }
  });
  expect(text).toBe("ab".repeat(10_000));
  expect(most).toBeLessThan(2500);
});

test("one huge write comes in pieces, each of whole characters", async () => {
  const pieces = [];
  for await (const { name, value } of await open().runtime.exec(`process.stdout.write("€".repeat(1e6))`)) {
    if (name === "stdout") pieces.push(Buffer.from(value).toString());
  }
  expect(pieces).toHaveLength(3);
  expect(pieces.join("") === "€".repeat(1e6)).toBe(true);
});

test("a crowd of runs gets its handles over many turns", async () => {
  const { runtime } = open({ maxConcurrentRuns: 1 });
  const start = () => runtime.exec("export default () => new Promise(() => {})");
  const most = await mostInOneTurn((step) =>
    Promise.all(Array.from({ length: 1000 }, () => start().then(step))),
  );
  expect(most).toBeLessThan(200);
});

test.each([
  ["ERR_SOURCE_LIMIT", (text) => [text]],
  ["ERR_ENV_LIMIT", (text) => ["1", { env: { A: text } }]],
  ["ERR_ENV_LIMIT", (text) => ["1", { args: [text] }]],
  ["ERR_STDIN_LIMIT", (text) => ["1", { stdin: text }]],
])("%s is raised without reading the text", async (code, argumentsFor) => {
  const text = "a".repeat(2e8);
  const count = jest.spyOn(Buffer, "byteLength");
  await expect(open().runtime.exec(...argumentsFor(text))).rejects.toMatchObject({ code });
  expect(count.mock.calls.some(([counted]) => counted.length === text.length)).toBe(false);
  count.mockRestore();
});
