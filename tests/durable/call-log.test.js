// The call log of runs whose process is killed.
const { expect, storiesOf } = require("../support/durable.js");

const story = storiesOf(__filename);

const summary = ({ calls }) => calls.map(({ name, args, outcome }) => `${name.slice(8)} ${args} ${outcome}`);

story.alone(
  "a run that fails with its process keeps its log, with the call that was out",
  (app) =>
    new Promise((die) => {
      // The life ends, and the process is killed, before anything else is stored.
      app.open({ onInterrupt: "fail", host: { last: () => new Promise(() => die()) } });
      app.start("await note(1); await host.last(2);");
    }),
  async (app) => {
    expect(summary(await app.failure("interrupted"))).toEqual(["note [1] ok", "last [2] aborted"]);
  },
);

story(
  "a replayed call appears once, with the time of its first attempt",
  async (app) => {
    await app.startAndStall("await note(1); await stall(); await note(await ask()); ");
    app.memo.killedAt = Date.now();
  },
  (app) => app.waiting(),
  async (app) => {
    await app.answerAll("yes");
    const result = await app.result();
    expect(summary(result)).toEqual(["note [1] ok", "stall [] ok", "ask [] ok", 'note ["yes"] ok']);
    expect(result.calls.map(({ startedAt }) => startedAt <= app.memo.killedAt)).toEqual([
      true,
      true,
      false,
      false,
    ]);
  },
);

story(
  "calls past the limit are counted once",
  (app) => app.startAndStall("for (let n = 0; n < 1010; n++) await note(n); await stall();"),
  async (app) => {
    const { calls, callsDropped } = await app.result();
    expect([calls.filter(({ outcome }) => outcome === "ok").length, callsDropped]).toEqual([1000, 11]);
  },
);

story(
  "a restarted run lists the calls of every attempt",
  (app) => app.startAndStall("await note(1); await stall();", { onInterrupt: "restart" }),
  async (app) => {
    expect(summary(await app.result())).toEqual([
      "note [1] ok",
      "stall [] aborted",
      "note [1] ok",
      "stall [] ok",
    ]);
  },
);

story(
  "a run that is killed while it waits keeps its log",
  async (app) => {
    await app.start("await note(1); await ask();");
    await app.waiting();
  },
  async (app) => {
    await app.runtime.killExec("run");
    expect(summary(await app.result())).toEqual(["note [1] ok", "ask [] aborted"]);
  },
);
