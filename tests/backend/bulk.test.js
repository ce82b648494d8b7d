// Long modules, long values and floods of output take other paths than short ones.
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
