const { outputOf } = require("../support/application.js");
const { main, open, returned } = require("../support/guest.js");

const RUNS = 500;

test("500 runs at once all finish", async () => {
  // No run is answered until the last has called, so all of them are alive together.
  const waiting = [];
  const meet = () =>
    new Promise((resolve) => {
      if (waiting.push(resolve) === RUNS) for (const release of waiting) release(null);
    });
  const workspace = open({ maxConcurrentRuns: RUNS, modules: { "ws:crowd": { meet } } });
  const source = main("await meet(); return input * 2;", `import { meet } from "ws:crowd";`);
  const inputs = [...Array(RUNS).keys()];
  const values = await Promise.all(inputs.map((input) => returned(workspace, source, { input })));
  expect(values).toEqual(inputs.map((input) => input * 2));
}, 120_000);

// Only glibc is asked to give memory back, and in a helper it is the same code.
const hasGlibc = process.report.getReport().header.glibcVersionRuntime !== undefined;

(hasGlibc && process.env.WORKCELL_TEST_ISOLATION === "thread" ? test : test.skip)(
  "the memory of a crowd is given back once it has gone",
  async () => {
    const application = `const { runtime } = new Workspace({ backends: [new WorkerJavaScriptBackend({ isolation, maxConcurrentRuns: 150 })] });
      const source = "import 'node:zlib'; export default () => new Promise((done) => setTimeout(done, 1000))";
      const run = async () => (await runtime.exec(source)).result();
      await run();
      const before = process.memoryUsage.rss();
      const keptMb = () => (process.memoryUsage.rss() - before) / 1e6;
      await Promise.all(Array.from({ length: 150 }, run));
      // The V8 of Node 26 pools the pages of ended isolates for about 20 seconds.
      for (let tries = 0; tries < 200 && keptMb() >= 15; tries++) await new Promise((done) => setTimeout(done, 200));
      console.log(keptMb());`;
    expect(Number.parseFloat(await outputOf(application))).toBeLessThan(15);
  },
  90_000,
);
