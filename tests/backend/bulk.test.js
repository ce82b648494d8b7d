// Long modules, long values and floods of output take other paths than short ones.
const { format } = require("node:util");
const { open, returned, run } = require("../support/guest.js");

test.each(["a", "é", "語"])("a long module of %s is whole in every run", async (letter) => {
  const text = letter.repeat(40_000);
  const workspace = open({ modules: { long: `export const text = () => "${text}";` } });
  const source = `import { text } from "long"; export default () => [text(), String(text)];`;
  for (let round = 0; round < 3; round++) {
    expect(await returned(workspace, source)).toEqual([text, `() => "${text}"`]);
  }
});

test("a long value comes back as it went in", async () => {
  const row = (_, index) => ({ index, zero: -0, 'a"é': {}, [`key${index}`]: [], ["__proto__"]: "ÿ" });
  const input = Array.from({ length: 1500 }, row);
  const value = await returned(open(), "export default (input) => input;", { input });
  expect(JSON.stringify(value)).toBe(JSON.stringify(input));
  expect(value.at(-1).zero).toBe(-0);
});

test("the end of a flood of output arrives while the guest is still busy", async () => {
  const source = "export default () => { for (let n = 0; n < 5000; n++) console.log(n); for (;;); };";
  const expected = Array.from({ length: 5000 }, (_, n) => `${n}\n`).join("");
  const handle = await open().runtime.exec(source, { encoding: "utf8" });
  let text = "";
  for await (const event of handle) {
    if (event.name === "stdout") text += event.value;
    if (text.length >= expected.length) break;
  }
  expect(text).toBe(expected);
});

test("a flood keeps its place before the run's end", async () => {
  const source = "export default () => { for (let n = 0; n < 500; n++) console.log(n); console.error(0); };";
  const { stdout, stderr } = await run(open(), source);
  expect([stdout.split("\n").length, stderr]).toEqual([501, "0\n"]);
});

test("a flood keeps the order of its two streams, and of a host call", async () => {
  const source = `import { mark } from "ws:host";
    export default async () => {
      for (let n = 0; n < 300; n++) (n % 7 ? console.log : console.error)(n % 5 ? "line" : "lïne", n);
      await mark();
    };`;
  let [text, release] = ["", undefined];
  const hasAll = new Promise((resolve) => {
    release = resolve;
  });
  const workspace = open({ modules: { "ws:host": { mark: () => hasAll } } });
  for await (const { name, value } of await workspace.runtime.exec(source, { encoding: "utf8" })) {
    if (name !== "exit") text += value.replaceAll("\n", ` ${name},`);
    if (text.includes("299")) release();
  }
  const line = (_, n) => `${n % 5 ? "line" : "lïne"} ${n} ${n % 7 ? "stdout" : "stderr"},`;
  expect(text).toBe(Array.from({ length: 300 }, line).join(""));
});

test("a flood is cut at the write that passes the budget", async () => {
  const source = "export default () => { for (let n = 0; n < 500; n++) console.log('x'.repeat(9)); };";
  const { stdout } = await run(open({ profile: "workers", maxStdioBytes: 3005 }), source);
  expect(stdout).toBe("xxxxxxxxx\n".repeat(300));
});

test("lines of strings and integers are printed as Node does", async () => {
  const lines = [[], ["", ""], ["a", -(2 ** 31), 2 ** 31, -0], ["%d", 1], ["%d"], [1, "%d", 2], ["é", 1]];
  const source = "export default (lines) => lines.forEach((line) => console.log(...line));";
  const { stdout } = await run(open(), source, { input: lines });
  expect(stdout).toBe(lines.map((line) => `${format(...line)}\n`).join(""));
});

test("an input's getters are read once, and its odd keys and texts cross both ways", async () => {
  const get = jest.fn(() => ({ 2: 1.5e-7, 1: 2 ** 31, toJSON: '"\\\n\ud800', ["__proto__"]: ["é{"] }));
  const input = [Object.defineProperty({ gone: undefined }, "kept", { get, enumerable: true })];
  const source = `export default (input) => [input, { 2: -1.5e-7, gone: undefined, '"{': "\\n\\ud800é語" }];`;
  const value = await returned(open(), source, { input });
  expect(get).toHaveBeenCalledTimes(1);
  expect(JSON.stringify(value)).toBe(JSON.stringify([input, { 2: -1.5e-7, '"{': "\n\ud800é語" }]));
});

test("a result that is slow to write and adds no text still times out", async () => {
  const source = `export default () => {
    const empty = Object.fromEntries(Array.from({ length: 5000 }, (_, n) => ["key" + n, undefined]));
    return Array(200_000).fill(empty);
  };`;
  const { error } = await run(open(), source, { timeoutMs: 200 });
  expect(error.code).toBe("ERR_TIMEOUT");
});
