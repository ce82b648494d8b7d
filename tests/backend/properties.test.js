const { seededPicker } = require("../support/files.js");
const { main, open, openWith, returned } = require("../support/guest.js");

const SEEDS = [1, 2, 3, 4, 5];
const times = (count, make) => Array.from({ length: count }, make);

describe.each(["node", "workers"])("no path or link leads a %s guest out of its root", (profile) => {
  const TREE = {
    "/secret": "SECRET",
    "/out/secret": "SECRET",
    "/out/SECRET": null,
    "/workspace2/secret": "SECRET",
    "/workspace/a/file": "mine",
    "/workspace/file": "mine",
    "/workspace/door": { link: "/out" },
    "/workspace/leak": { link: "../secret" },
    "/workspace/dangling": { link: "/out/new" },
    "/workspace/a/up": { link: "../.." },
  };
  const STARTS = [
    "",
    "",
    "",
    "",
    "/workspace/",
    "/",
    "../",
    "file:///workspace/",
    "/workspace/../workspace2/",
  ];
  const SEGMENTS = "a a b b file secret out door leak dangling up .. . %2e%2e ..\\ workspace"
    .split(" ")
    .concat("");
  const CALLS = {
    readFile: ["utf8"],
    readdir: [{ recursive: true }],
    stat: [],
    chmod: [0o700],
    writeFile: ["mine"],
    appendFile: ["mine"],
    mkdir: [{ recursive: true }],
    rm: [{ recursive: true }],
    unlink: [],
    rmdir: [],
  };
  const NAMES = [...Object.keys(CALLS), "readFile", "symlink", "symlink", "rename", "rename", "copyFile"];

  async function outside(fs) {
    const paths = (await fs.find("/"))
      .map(({ path }) => path)
      .filter((path) => !/^\/workspace(\/|$)/.test(path));
    return Promise.all(paths.map(async (path) => [path, await fs.lstat(path)]));
  }

  test.each(SEEDS)("seed %i", async (seed) => {
    const pick = seededPicker(seed);
    const path = () => pick(STARTS) + times(pick([1, 1, 2, 2, 3, 4]), () => pick(SEGMENTS)).join("/");
    const source = main(`const answers = [];
      for (const [name, ...args] of input) await fs[name](...args).then((answer) => answers.push(answer ?? null), () => {});
      return answers;`);
    let succeeded = 0;
    // Short rounds, so that removals do not use up the links.
    for (let round = 0; round < 8; round++) {
      const workspace = await openWith(TREE, { profile });
      const before = await outside(workspace.fs);
      const input = times(100, () => pick(NAMES)).map((name) => [name, path(), ...(CALLS[name] ?? [path()])]);
      const answers = await returned(workspace, source, { input, cwd: pick(["/workspace", "a"]) });
      succeeded += answers.length;

      const foreign = new Set(before.map(([, { inode }]) => inode));
      expect(answers.filter((answer) => foreign.has(answer?.inode ?? answer?.ino))).toEqual([]);
      expect(JSON.stringify(answers)).not.toContain("SECRET");
      expect(await workspace.fs.grep("SECRET", "/workspace")).toEqual([]);
      expect(await outside(workspace.fs)).toEqual(before);
    }
    expect(succeeded).toBeGreaterThan(50);
  });
});

describe("plain values cross unchanged", () => {
  const PIECES = [
    "a",
    "é",
    "😀",
    "\ud800",
    "\udfff",
    "\0",
    "\n",
    '"',
    "\\",
    "\\u0041",
    "\u2028",
    "\ufeff",
    "\uffff",
  ];
  const KEYS = ["__proto__", "constructor", "toJSON", "then", "length", "", "z", "a", "10", "2", "-1", "01"];
  const NUMBERS = [0, -0, 0.1 + 0.2, 5e-324, Number.MAX_VALUE, -(2 ** 53), 1e21, 1e-7];
  const BYTES = [...Array(256).keys()];

  function generator(seed) {
    const pick = seededPicker(seed);
    const some = (make) => times(pick([0, 1, 2, 3, 5]), make);
    const text = () => some(() => pick(PIECES)).join("");
    const record = (make) => Object.fromEntries(some(() => [pick([pick(KEYS), text()]), make()]));
    const double = () => {
      const number = Buffer.from(times(8, () => pick(BYTES))).readDoubleBE();
      return Number.isFinite(number) ? number : 0;
    };
    const leaves = [text, double, () => pick(NUMBERS), () => pick([true, false, null])];
    const value = (depth) => {
      const inner = () => value(depth - 1);
      return pick(depth === 0 ? leaves : [pick(leaves), () => some(inner), () => record(inner)])();
    };
    return { value: () => value(4), env: () => record(text) };
  }

  /** An ASCII rendering that shows order, sign and code units. The guest runs it too. */
  function render(value) {
    if (typeof value === "string") return `"${value.split("").map((unit) => unit.charCodeAt(0))}"`;
    if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : String(value);
    const fields = Object.entries(value).map(([key, field]) => `${render(key)}:${render(field)}`);
    return `${Array.isArray(value) ? "array" : "object"}(${fields})`;
  }

  const SOURCE = main(
    `const answer = await swap(input), env = { ...process.env };
     return { values: [input, answer, env], seen: [input, answer, env].map(render) };`,
    `import { swap } from "ws:host"; ${render}`,
  );

  test.each(SEEDS)("seed %i", async (seed) => {
    const generate = generator(seed);
    const swap = jest.fn();
    const workspace = open({ modules: { "ws:host": { swap } } });
    for (let round = 0; round < 25; round++) {
      const [input, answer, env] = [generate.value(), generate.value(), generate.env()];
      swap.mockReturnValue(answer);
      const { values, seen } = await returned(workspace, SOURCE, { input, env, id: `${round}` });
      const replayed = (await (await workspace.runtime.getExec(`${round}`)).result()).value.values;

      const sent = [input, answer, env].map(render);
      expect([seen, values.map(render), replayed.map(render)]).toEqual([sent, sent, sent]);
      expect(render(swap.mock.lastCall[0])).toBe(render([input]));
    }
  });

  test("at a depth of 512, and with no prototype", async () => {
    const input = times(511, () => 0).reduce((inner) => [inner], Object.create(null));
    const workspace = open({ modules: { "ws:host": { echo: ([value]) => value } } });
    const value = await returned(workspace, `export { echo as default } from "ws:host";`, { input });
    expect(render(value)).toBe(render(input));
  });
});
