// The AI SDK's own loop takes a run through its approvals. Version 7 is ESM, so each turn is in a child process.
const { newStoragePath, outputOf } = require("../support/application.js");
const { program } = require("./resume-shop.js");

/** Each turn goes on from the messages of the one before. Gives what the model saw last, and the state left. */
async function converse(library, turns, { storage, messages } = {}) {
  const body = `
    const { turn } = await import(${JSON.stringify(require.resolve("./resume-agent.mjs"))});
    const { workspace, paid } = require(${JSON.stringify(require.resolve("./resume-shop.js"))})
      .openShop(${JSON.stringify({ storage })});
    let last = ${JSON.stringify({ messages })};
    for (const each of ${JSON.stringify(turns)}) last = await turn("${library}", workspace, { ...each, messages: last.messages });
    console.log(JSON.stringify({ ...last, paid, pending: await workspace.runtime.pending() }));
    await workspace.close();`;
  return JSON.parse(await outputOf(body));
}

const TWO_WAITS = program(`
  console.log("before");
  await Promise.all([pay({ to: "a" }), pay({ to: "b" })]);
  console.log("between");
  await pay({ to: "c" });
  console.log("after");
  export default () => "done";`);
const ONE_WAIT = program(`await pay({ to: "a" });`);

describe.each(["ai", "ai-v6"])("%s", (library) => {
  test("approvals, in a new process too, run each call once and show each line once", async () => {
    const storage = newStoragePath();
    const first = await converse(library, [{ steps: [TWO_WAITS, "resume"] }], { storage });
    expect(first.paid).toEqual([]);
    const waiting = first.pending.map(({ id, callId, payload: { name, input } }) => ({
      id,
      callId,
      name,
      input,
    }));
    expect(waiting.map(({ input }) => input)).toEqual([{ to: "a" }, { to: "b" }]);
    expect(first.seen[0].value).toMatchObject({ exitCode: null, stdout: "before\n", waiting });

    const turns = [
      { verdict: true, steps: ["resume"] },
      { verdict: true, stream: true },
    ];
    const { seen, paid, pending } = await converse(library, turns, { storage, messages: first.messages });
    expect(seen.map(({ value }) => value.stdout)).toEqual(["before\n", "", "between\n", "after\n"]);
    expect(seen[3].value).toEqual({
      backend: "js",
      exitCode: 0,
      stdout: "after\n",
      stderr: "",
      result: "done",
    });
    expect([paid, pending]).toEqual([[{ to: "a" }, { to: "b" }, { to: "c" }], []]);
  });

  test("the next exec kills the run whose resume was denied, and no other", async () => {
    const steps = [program(`await pay({ to: "kept" });`), ONE_WAIT, "resume"];
    const { paid, pending, seen } = await converse(library, [
      { steps },
      { verdict: false, steps: [program("console.log(1)")] },
    ]);
    expect(paid).toEqual([]);
    expect(pending.map(({ payload }) => payload.input)).toEqual([{ to: "kept" }]);
    expect(seen.at(-1).value).toMatchObject({ exitCode: 0, stdout: "1\n" });
  });
});

test("resume does nothing when toolApproval lets it run unasked", async () => {
  const { paid, pending, seen } = await converse("ai", [
    { steps: [ONE_WAIT, "resume"], toolApproval: { resume: "approved" } },
    { steps: ["resume"], toolApproval: { resume: "not-applicable" } },
  ]);
  const refusal = { type: "error-text", value: expect.stringContaining("No person has approved") };
  expect(seen.slice(1)).toEqual([refusal, refusal]);
  expect([paid.length, pending.length]).toEqual([0, 1]);
});
