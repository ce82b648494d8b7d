// Ordinary values leave a guest by a short cut. These are the ones at its edges, as a result and as an argument.
const { main, open, returned, run } = require("../support/guest.js");

const IMPORT = `import { keep } from "ws:host";`;

/** What the application receives of `expression`, by both ways out. */
async function received(setUp, expression) {
  const keep = jest.fn();
  const workspace = open({ profile: "workers", modules: { "ws:host": { keep } } });
  const body = `${setUp}; await keep(${expression}); return ${expression};`;
  const result = await returned(workspace, main(body, IMPORT));
  return [keep.mock.calls[0][0][0], result];
}

const nested = (depth) => (depth === 0 ? 1 : [nested(depth - 1)]);

test.each([
  ["a toJSON on Object.prototype", "Object.prototype.toJSON = () => 0", "{ a: [1] }", { a: [1] }],
  ["a toJSON on Array.prototype", "Array.prototype.toJSON = String", "{ a: [1] }", { a: [1] }],
  ["a hidden toJSON", "", `Object.defineProperty({ a: 1 }, "toJSON", { value: () => 0 })`, { a: 1 }],
  ["a negative zero", "", "{ a: [-0, 0] }", { a: [-0, 0] }],
  ["an undefined field", "", "{ a: undefined, [Symbol()]: 1, b: null }", { b: null }],
  ["no prototype", "", "{ a: { __proto__: null, b: 1 } }", { a: { b: 1 } }],
  ["a disguised Boolean", "", "[Object.setPrototypeOf(Object(true), Object.prototype)]", [{}]],
  ["a disguised Number", "", "[Object.setPrototypeOf(Object(1), Object.prototype)]", [{}]],
  ["a proxy", "", "[new Proxy({ a: 1 }, { get: () => 2 })]", [{ a: 2 }]],
  ["many levels", `const nested = ${nested}`, "nested(100)", nested(100)],
])("a value with %s arrives as its data", async (_, setUp, expression, expected) => {
  expect(await received(setUp, expression)).toStrictEqual([expected, expected]);
});

test.each([
  ["a field", "{ get a() { return ++reads; }, b: -0 }", (a) => ({ a, b: -0 })],
  ["an item", "Object.defineProperty([0], 0, { get: () => ++reads })", (a) => [a]],
])("the getter of %s runs once", async (_, expression, holding) => {
  expect(await received("let reads = 0", expression)).toStrictEqual([holding(1), holding(2)]);
});

test.each([
  ["a disguised function", "[Object.setPrototypeOf(() => {}, Object.prototype)]", "a function at [0]"],
  ["an array of another class", "[Object.setPrototypeOf([], Map.prototype)]", "plain objects"],
  ["a hole", "[1, , 2]", "undefined at [1]"],
])("a result with %s is refused", async (_, expression, says) => {
  const { error } = await run(open(), main(`return ${expression};`));
  expect(error).toMatchObject({ code: "ERR_INVALID_VALUE", message: expect.stringContaining(says) });
});

test("a result that only its escapes take past the limit is refused", async () => {
  const workspace = open({ maxResultBytes: 300 });
  expect((await run(workspace, main(`return "\\0".repeat(100);`))).error.code).toBe("ERR_RESULT_LIMIT");
});

test("a module that is run again and again keeps its own stack, and nothing of earlier runs", async () => {
  const workspace = open();
  const source = `let runs = 0;\nexport default (fails) => { if (fails) throw new Error("no"); return ++runs; }`;
  for (let turn = 0; turn < 5; turn++) expect(await returned(workspace, source)).toBe(1);
  for (const cwd of ["/workspace", "/workspace/other"]) {
    expect((await run(workspace, source, { input: true, cwd })).error.stack).toContain(`${cwd}/__entry__:2:`);
  }
});

describe('under "node"', () => {
  const BYTES = Uint8Array.of(0, 255, 47);
  const modules = { "ws:host": { keep: ([value]) => value } };

  test.each([
    ["a Date", "{ at: new Date(0) }", { at: "1970-01-01T00:00:00.000Z" }],
    [
      "a toJSON",
      "[new URL('a:b'), { toJSON: (key) => [key] }, { gone: { toJSON() {} } }]",
      ["a:b", ["1"], {}],
    ],
    ["bytes", "Uint8Array.of(1, 0, 255, 47).subarray(1)", BYTES],
    [
      "a Buffer",
      "{ a: [Buffer.of(0, 255, 47), Buffer.of()], b: -0 }",
      { a: [BYTES, new Uint8Array(0)], b: -0 },
    ],
    [
      "text like bytes",
      String.raw`['"\\/AA==', "/AA==", "bytes0", Buffer.of(0, 255, 47)]`,
      ['"\\/AA==', "/AA==", "bytes0", BYTES],
    ],
  ])(
    "%s crosses to a host function, back, and out as a value that is stored",
    async (_, expression, expected) => {
      const workspace = open({ modules });
      const source = main(`return [${expression}, await keep(${expression})];`, IMPORT);
      expect(await returned(workspace, source, { id: "job" })).toStrictEqual([expected, expected]);
      expect((await (await workspace.runtime.getExec("job")).result()).value).toStrictEqual([
        expected,
        expected,
      ]);
    },
  );

  test.each(["new Map()", "new Set()", "NaN", "() => 1", "new Float32Array(1)", "new (class Point {})()"])(
    "%s is refused with its place, whichever way it goes",
    async (expression) => {
      const give = () => ({ a: [new Function(`return ${expression}`)()] });
      const workspace = open({ modules: { "ws:host": { keep: give } } });
      for (const body of [
        `return { a: [${expression}] };`,
        `await keep({ a: [${expression}] });`,
        "await keep();",
      ]) {
        const { error } = await run(workspace, main(body, IMPORT));
        expect(error).toMatchObject({
          code: "ERR_INVALID_VALUE",
          message: expect.stringContaining("at .a[0]"),
        });
      }
    },
  );
});

test("an instance crosses as its fields, unless its data is elsewhere", async () => {
  const source = (value) => `class Point { x = 1; y() {} } class Secret { #x = 1 } return { at: ${value} }`;
  expect(await returned(open(), source("new Point()"))).toEqual({ at: { x: 1 } });
  for (const value of ["new Secret()", "Object.assign(new Error(), { a: 1 })", "new Headers()"]) {
    expect((await run(open(), source(value))).error).toMatchObject({ code: "ERR_INVALID_VALUE" });
  }
});
