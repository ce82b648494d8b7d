// defineFunction: schemas, messages, access, and input that is costly to check.
const { once } = require("node:events");
const http = require("node:http");
const { toStandardJsonSchema } = require("@valibot/to-json-schema");
const v = require("valibot");
const { defineFunction } = require("workcell");
const { z } = require("zod");
const { outputOf } = require("../support/application.js");
const { main, open, returned } = require("../support/guest.js");

const echo = (input, more) =>
  defineFunction({ description: "Echoes.", input, execute: (given) => given, ...more });
const object = (properties, more) => ({ type: "object", properties, ...more });
const INVALID = "ERR_INVALID_ARGUMENTS";

/** What each of `calls` gives or throws. They are source text, in which `f` is the function. */
function outcomes(f, calls, options) {
  const attempts = calls.map((call) => `await ${call}.catch(({ code, message }) => ({ code, message }))`);
  const workspace = open({ ...options, modules: { "ws:app": { f } } });
  return returned(workspace, main(`return [${attempts}];`, 'import { f } from "ws:app";'));
}

test.each([
  ["zod", z.object({ n: z.number().transform((n) => n * 2), unit: z.string().default("m") })],
  ["async zod", z.object({ n: z.number().transform(async (n) => n * 2), unit: z.string().default("m") })],
  [
    "Valibot",
    toStandardJsonSchema(
      v.object({
        n: v.pipe(
          v.number(),
          v.transform((n) => n * 2),
        ),
        unit: v.optional(v.string(), "m"),
      }),
    ),
  ],
])("%s parses the input", async (_, schema) => {
  expect(await outcomes(echo(schema, { output: schema }), ["f({ n: 2 })", 'f({ n: "2" })'])).toEqual([
    { n: 4, unit: "m" },
    {
      code: INVALID,
      message: expect.stringMatching(/f: n: expected number.*found "2".*function f\(.*n: number/is),
    },
  ]);
});

test("ArkType parses the input, and only plain JSON Schema loads a package", async () => {
  const printed = await outputOf(
    `const { type } = await import("arktype");
    const { defineFunction } = await import("workcell");
    const { cache } = (await import("node:module")).createRequire(process.cwd() + "/");
    const hasAjv = () => Object.keys(cache).some((path) => path.includes("/ajv/"));
    const define = (input) => defineFunction({ description: "", input, execute: (given) => given });
    const context = { access: "read-write" };
    const ark = define(type({ n: type("number").narrow((n) => n > 0).pipe((n) => n * 2), unit: "string = 'm'" }));
    const plain = define({ type: "object" });
    const results = [await ark([{ n: 2 }], context), await ark([{ n: "2" }], context).catch((e) => e.message)];
    console.log(JSON.stringify([...results, hasAjv(), await plain([], context), hasAjv()]));`,
    "module",
  );
  expect(JSON.parse(printed)).toEqual([
    { n: 4, unit: "m" },
    expect.stringMatching(/n: .*number.*found "2"/),
    false,
    {},
    true,
  ]);
});

const DRAFT_7 = "http://json-schema.org/draft-07/schema#";
const pair = [{ type: "string" }, { type: "number" }];

test.each([
  ["a draft-07 tuple", { $schema: DRAFT_7, items: pair, additionalItems: false }, '["a", 1]', '["a", 1, 2]'],
  ["an undeclared draft-07 tuple", { items: pair }, '["a", 1]', "[1]"],
  ["a 2020-12 tuple", { prefixItems: pair, items: false }, '["a", 1]', '["a", 1, 2]'],
  [
    "unevaluatedProperties",
    { allOf: [object({ a: true })], unevaluatedProperties: false },
    "{ a: 1 }",
    "{ b: 1 }",
  ],
  ["recursion", object({ next: { $ref: "#" } }), "{ next: { next: {} } }", "{ next: { next: 1 } }"],
  ["a lookahead", { pattern: "^(?!admin)\\w+$" }, '"ann"', '"admin"'],
  ["a loose escape", { pattern: "^a\\_b$" }, '"a_b"', '"ab"'],
  ["a format", { format: "date" }, '"2024-02-29"', '"2023-02-29"'],
  ["cents", { multipleOf: 0.01 }, "19.99", "19.995"],
  ["an inherited name", { required: ["constructor"] }, "{ constructor: 1 }", "{}"],
  [
    "__proto__",
    JSON.parse('{"properties":{"__proto__":{"type":"string"}}}'),
    "{}",
    `JSON.parse('{"__proto__":1}')`,
  ],
  ["$async", { $async: true, type: "string" }, '"a"', "1"],
  [
    "uniqueItems",
    { uniqueItems: true },
    "Array.from({ length: 3e4 }, (_, n) => ({ n }))",
    "[{ a: 1, b: 2 }, { b: 2, a: 1 }]",
  ],
  ["a large input", { items: { type: "string" } }, 'Array(1e5).fill("")', "Array(1e6).fill(0)"],
  ["zod's JSON Schema", z.toJSONSchema(z.number()), "1", '"1"'],
])("JSON Schema with %s", async (_, schema, good, bad) => {
  const f = echo(schema, { execute: () => "ran" });
  expect(await outcomes(f, [`f(${good})`, `f(${bad})`])).toEqual([
    "ran",
    { code: INVALID, message: expect.not.stringContaining("in time") },
  ]);
});

test("no argument means {}, and __proto__ is only a key", async () => {
  const f = echo(object({}), { execute: (input) => [Object.keys(input), input.isAdmin ?? null] });
  expect(
    await outcomes(f, ["f()", `f(JSON.parse('{"__proto__":{"isAdmin":true}}'))`, "f(null)"]),
  ).toMatchObject([[[], null], [["__proto__"], null], { code: INVALID }]);
});

const NESTED = "^(a+)+$";
const NEARLY = '"a".repeat(60) + "!"';
const twice = { anyOf: [0, 1].map(() => ({ type: "array", items: { $ref: "#" } })) };

// Unless it is stopped, each of these takes years.
test.each([
  ["pattern", { pattern: NESTED }, '"aa"', NEARLY],
  ["many loops", { pattern: `^${"a*".repeat(20)}$` }, '"aa"', NEARLY],
  ["patternProperties", { patternProperties: { [NESTED]: true } }, "{ a: 1 }", `{ [${NEARLY}]: 1 }`],
  ["zod's regex", z.string().regex(new RegExp(NESTED)), '"aa"', NEARLY],
  [
    "a regex in a pipe",
    z
      .string()
      .transform(String)
      .pipe(z.string().regex(new RegExp(NESTED))),
    '"aa"',
    NEARLY,
  ],
  ["branching recursion", twice, "[[]]", `${"[".repeat(50)}1${"]".repeat(50)}`],
])("%s cannot hold the thread", async (_, schema, good, bad) => {
  const f = echo(schema, { execute: () => "ran" });
  expect(await outcomes(f, [`f(${bad})`, `f(${good})`])).toMatchObject([{ code: INVALID }, "ran"]);
});

test("the event loop turns between slow checks that are made together", async () => {
  const f = echo({ pattern: NESTED });
  const context = { access: "read-write", signal: new AbortController().signal };
  const order = [];
  const calls = [1, 2, 3].map(() => f([`${"a".repeat(60)}!`], context).catch(() => order.push("refused")));
  setImmediate(() => order.push("turn"));
  await Promise.all(calls);
  expect(order).toEqual(["turn", "refused", "refused", "refused"]);
});

test("a schema that cannot be checked lets nothing through, and no $ref is fetched", async () => {
  const serve = jest.fn((_, response) => response.end("{}"));
  const server = http.createServer(serve).listen(0, "127.0.0.1");
  await once(server, "listening");
  const execute = jest.fn();
  try {
    for (const schema of [
      { $ref: `http://127.0.0.1:${server.address().port}/` },
      { type: "text" },
      { pattern: "(" },
    ]) {
      expect(await outcomes(echo(schema, { execute }), ["f()"])).toMatchObject([
        { code: "ERR_INVALID_SCHEMA" },
      ]);
    }
  } finally {
    server.close();
  }
  expect([serve.mock.calls, execute.mock.calls]).toEqual([[], []]);
});

test("the message has paths, what was expected and found, and the declaration", async () => {
  const lines = {
    type: "array",
    items: object({ "a/b": { enum: ["x", "y"] }, n: { type: "number", minimum: 1 } }),
  };
  const f = echo(
    object({ id: { type: "string" }, lines }, { required: ["id"], additionalProperties: false }),
  );
  const [{ message }] = await outcomes(f, ['f({ ID: 1, lines: [{ "a/b": "z", n: 0 }] })']);
  expect(message.split("\n").slice(0, 5)).toEqual([
    "Invalid arguments for f: id: expected a value, found nothing;",
    "ID: expected no such key, found 1;",
    'lines[0]["a/b"]: expected one of ["x","y"], found "z";',
    "lines[0].n: expected to be >= 1, found 0",
    "",
  ]);
  expect(message).toMatch(/Echoes.*export function f\(/s);
});

test("the message has at most five paths in 2 KiB", async () => {
  const keys = Array.from({ length: 40 }, (_, at) => `${at}${"語".repeat(100)}`);
  const f = echo(object(Object.fromEntries(keys.map((key) => [key, { enum: keys }]))), {
    description: "x".repeat(3000),
  });
  const input = Object.fromEntries(keys.map((key) => [key, "😀".repeat(99)]));
  const [{ message }] = await outcomes(f, [`f(${JSON.stringify(input)})`]);
  expect(Buffer.byteLength(message)).toBeLessThanOrEqual(2048);
  expect(message.match(/, found /g)).toHaveLength(5);
  expect(message).toContain("export function f(");
});

test.each([
  [true, {}],
  [undefined, expect.objectContaining({ code: "EACCES" })],
])("readOnly: %s without write access", async (readOnly, outcome) => {
  expect(await outcomes(echo(object({}), { readOnly }), ["f()"], { access: "read" })).toEqual([outcome]);
});

test.each([
  [{ input: v.object({}) }, "toStandardJsonSchema"],
  [{ input: require("zod/v3").object({}) }, "zod/v3"],
  [{ input: { n: z.number() } }, "z.object()"],
  [{ input: undefined }, "input must be"],
  [{ output: "string" }, "output must be"],
  [{ execute: undefined }, "execute must be"],
  [{ description: undefined }, "description must be"],
  [{ needsApproval: "yes" }, "needsApproval must be"],
  [{ needApproval: true }, 'Did you mean "needsApproval"'],
])("a bad definition throws (%#)", (more, message) => {
  expect(() => echo({}, more)).toThrow(message);
});
