const { main, open, returned } = require("../support/guest.js");

const RUNS = 500;

test("500 runs at once all finish", async () => {
  // No run is answered until the last has called, so all of them are alive together.
  const waiting = [];
  const meet = () =>
    new Promise((resolve) => {
      if (waiting.push(resolve) === RUNS) for (const release of waiting) release(null);
    });
  const workspace = open({ modules: { "ws:crowd": { meet } } });
  const source = main("await meet(); return input * 2;", `import { meet } from "ws:crowd";`);
  const inputs = [...Array(RUNS).keys()];
  const values = await Promise.all(inputs.map((input) => returned(workspace, source, { input })));
  expect(values).toEqual(inputs.map((input) => input * 2));
}, 120_000);
