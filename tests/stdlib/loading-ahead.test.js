// An idle isolate loads what recent runs have used. No run may get anything from that but time.
const { setTimeout: sleep } = require("node:timers/promises");
const { main, open, returned } = require("../support/guest.js");

const USES_MUCH = main(`
  for (const name of ["fs", "crypto", "util", "stream", "readline", "zlib", "os"]) await import("node:" + name);
  console.log({ a: 1 }, new Map(), [].values().map(String), new Date().toString(), process.argv);
  await fs.writeFile("a", Buffer.from("a"));`);

async function afterIdling(source, backendOptions, execOptions) {
  const [teacher, workspace] = [open(), open(backendOptions)];
  const values = [];
  for (let round = 0; round < 3; round++) {
    await returned(teacher, USES_MUCH, { env: { TZ: "Asia/Tokyo", WHO: "teacher" } });
    await sleep(60);
    values.push(await returned(workspace, source, execOptions));
  }
  expect(values.slice(1)).toEqual([values[0], values[0]]);
  return values[0];
}

test("a run has its own environment and zone, and finds the built-ins untouched", async () => {
  const source = `
    const found = [RegExp.lastMatch, RegExp.input];
    export default () => [...found, process.env.WHO, new Date(0).getHours(), Buffer === Buffer.alloc(1).constructor];`;
  expect(await afterIdling(source, {}, { env: { WHO: "run" } })).toEqual(["", "", "run", 0, true]);
});

test("the console follows a change to the defaults of inspect", async () => {
  const source = main(`
    const { inspect } = await import("node:util");
    inspect.defaultOptions.depth = 0;
    let text;
    process.stdout.write = (line) => (text = line);
    console.log({ a: { b: 1 } });
    return text;`);
  expect(await afterIdling(source)).toBe("{ a: [Object] }\n");
});

test("the workers profile gets its own node:fs", async () => {
  const source = main(`return Object.keys(fs)`);
  const cold = await returned(open({ profile: "workers", maxMemoryMb: 32 }), source);
  expect(await afterIdling(source, { profile: "workers" })).toEqual(cold);
});

test("a replay run loads each unit itself, as its next attempt may have to", async () => {
  const source = `export default async () => {
    const { fromEntries } = Object;
    let calls = 0;
    Object.fromEntries = (entries) => (calls++, fromEntries(entries));
    await import("node:util");
    return calls;
  }`;
  expect(await afterIdling(source, {}, { onInterrupt: "replay" })).toBeGreaterThan(0);
});
