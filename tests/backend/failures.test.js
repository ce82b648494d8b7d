const { outcomeInNode } = require("../support/differential.js");
const { failureOf, saying } = require("../support/failures.js");
const { main, open, openWith, returned, run } = require("../support/guest.js");

const NEVER = "await new Promise(() => {});";
const SAVE = `import { save } from "ws:notes";`;
const modules = { "ws:notes": { save: () => 1 }, eager: `${SAVE} await save().catch(() => {});` };

/** The source, the error, and the backend's options. */
const FAILURES = {
  "a thrown error": [
    main(`throw Object.assign(new RangeError("no"), { code: "MINE" });`),
    { name: "RangeError", message: "no", code: "MINE" },
  ],
  "a thrown string": [main(`throw "text";`), { name: "Error", message: "text" }],
  "a thrown object that is no error": [
    main(`throw { message: "m", toString: () => "as text" };`),
    { message: "as text" },
  ],
  "a thrown symbol": [main(`throw Symbol("s");`), { message: "Symbol(s)" }],
  "a thrown value with no text": [
    main("throw Object.create(null);"),
    { message: expect.stringContaining("thrown") },
  ],
  "a throw in a timer": [
    main(`setTimeout(() => { throw new Error("late"); }); ${NEVER}`),
    { message: "late" },
  ],
  "a missing export": [
    `import { load } from "ws:notes"; export default 1`,
    saying("ERR_LINK", "load", "ws:notes"),
  ],
  "a host module's default": [
    `import notes from "ws:notes"; export default 1`,
    saying("ERR_LINK", "default", "ws:notes"),
  ],
  "a read while loading": [
    `import fs from "fs"; await fs.readFile("a"); export default 1`,
    saying("ERR_IO_WHILE_LOADING", "node:fs readFile", "module scope"),
  ],
  "a caught call in a source module": [
    `import "eager"; export default 1`,
    saying("ERR_IO_WHILE_LOADING", "ws:notes save", "module scope"),
  ],
  "an unhandled rejection": [
    main(`Promise.reject(new Error("lost"));`),
    saying("ERR_UNHANDLED_REJECTION", "Unhandled rejection", "lost"),
  ],
  "a hole": [main("return [1, , 3];"), saying("ERR_INVALID_VALUE", "JSON-compatible", "[1]")],
  "a toJSON method": [main("return { toJSON: () => 1 };"), saying("ERR_INVALID_VALUE", "JSON-compatible")],
  "a typed array": [
    main("return { a: new Uint8Array(1) };"),
    saying("ERR_INVALID_VALUE", "plain objects", "Uint8Array"),
  ],
  "a cycle": [main("const a = {}; a.a = a; return a;"), saying("ERR_INVALID_VALUE", "cycles")],
  "a deep value": [
    main("let a = 0; for (let i = 0; i < 513; i++) a = [a]; return a;"),
    saying("ERR_INVALID_VALUE", "too deeply"),
  ],
  "a large value": [
    main(`return "éé";`),
    saying("ERR_RESULT_LIMIT", "result exceeds 5 bytes", "maxResultBytes"),
    { maxResultBytes: 5 },
  ],
  "a value that doubles at each level": [
    main("let a = []; for (let i = 0; i < 99; i++) a = [a, a]; return a;"),
    saying("ERR_RESULT_LIMIT"),
  ],
  "a promise that never settles": [
    main(NEVER),
    saying("ERR_TIMEOUT", "timed out", "timeoutMs"),
    { defaultTimeoutMs: 300 },
  ],
  "a top level that never settles": [
    `${NEVER} export default 1`,
    saying("ERR_TIMEOUT", "timed out"),
    { defaultTimeoutMs: 300 },
  ],
  "endless microtasks": [
    main("for (;;) await 0;"),
    saying("ERR_TIMEOUT", "timed out"),
    { defaultTimeoutMs: 300 },
  ],
  "the CPU limit": [
    main("for (;;);"),
    saying("ERR_CPU_LIMIT", "Worker exceeded CPU time limit."),
    { maxCpuMs: 100 },
  ],
  "a large buffer": [
    main("new ArrayBuffer(2 ** 28);"),
    saying("ERR_MEMORY_LIMIT", "memory limit", "maxMemoryMb"),
  ],
  require: [main(`require("fs");`), { name: "ReferenceError", ...saying("ERR_COMMONJS", "import fs from") }],
  module: ["module.exports = 1; export default 1", saying("ERR_COMMONJS", "export default")],
  __dirname: [main("return __dirname;"), saying("ERR_COMMONJS", "import.meta.dirname")],
  "require in a promise that nobody awaits": [
    main(`(async () => require("fs"))();`),
    saying("ERR_UNHANDLED_REJECTION", "import fs from"),
  ],
};

test.each(Object.keys(FAILURES))("%s fails the run, and the next one works", async (name) => {
  const [source, error, options] = FAILURES[name];
  const workspace = open({ profile: "workers", modules, ...options });
  expect(await failureOf(workspace, source)).toMatchObject(error);
  expect(await returned(workspace, "export default typeof require < 'v'", { timeoutMs: 10_000 })).toBe(true);
});

describe("while a guest runs away", () => {
  test.each([
    ["a loop", "for (;;);", { timeoutMs: 500 }, saying("ERR_TIMEOUT", "timed out")],
    [
      "a heap",
      "for (const kept = []; ; ) kept.push({ n: kept.length });",
      {},
      saying("ERR_MEMORY_LIMIT", "memory limit", "maxMemoryMb"),
    ],
  ])("with %s, the event loop turns and the next run works", async (_, body, execOptions, error) => {
    const workspace = open({ maxMemoryMb: 32 });
    await workspace.ready({ all: true });
    let turns = 0;
    const interval = setInterval(() => turns++, 1);
    const failure = await failureOf(workspace, main(body), execOptions).finally(() =>
      clearInterval(interval),
    );
    expect(failure).toMatchObject(error);
    expect(turns).toBeGreaterThan(5);
    expect(await returned(workspace, "export default 1")).toBe(1);
  });

  test("other runs finish", async () => {
    const workspace = open();
    const busy = await Promise.all([1, 2, 3].map(() => workspace.runtime.exec(main("for (;;);"))));
    expect(await returned(workspace, "export default 1")).toBe(1);
    await Promise.all(busy.map((handle) => handle.kill()));
    for (const handle of busy) expect((await handle.result()).status).toBe("cancelled");
  });
});

test("the message is sent on top of a spent output budget, cut to fit it", async () => {
  const source = main(`console.log("x".repeat(100)); throw new Error("é".repeat(100));`);
  const { stdout, stderr, error } = await run(open({ profile: "workers", maxStdioBytes: 40 }), source);
  expect(stdout).toBe(`${"x".repeat(20)}...[stdio truncated]`);
  expect(stderr).toBe(`${"é".repeat(19)}\n`);
  expect(error.message).toBe("é".repeat(100));
});

describe("a stack", () => {
  const TYPED = [
    "interface Row {",
    "  id: number;",
    "}",
    "enum Kind { A, B }",
    "",
    "export function check<T extends Row>(row: T, kind: Kind = Kind.A): void {",
    "  if (row.id < 0) for (;;);",
    "  const id: number = row.id; throw new Error('bad row');",
    "}",
  ];
  const ENTRY = [
    `import { check } from "./lib/check.ts";`,
    "type Input = {",
    "  id: number;",
    "};",
    "export default function job(input: Input): void {",
    "  check(input);",
    "}",
  ];
  const placesOf = ({ stack }) =>
    stack
      .split("\n")
      .slice(1)
      .map((frame) => frame.match(/([^ ()]+)\)?$/)[1]);

  test.each([
    ["LF", "", "\n"],
    ["a BOM and CRLF", "\ufeff", "\r\n"],
  ])("has the TypeScript author's lines and columns, with %s", async (_, start, end) => {
    const workspace = await openWith({ "/workspace/lib/check.ts": start + TYPED.join(end) });
    const error = await failureOf(workspace, start + ENTRY.join(end), { input: { id: 1 } });
    expect(error.stack).toMatch(/^Error: bad row\n {4}at check /);
    expect(placesOf(error)).toEqual(["/workspace/lib/check.ts:8:36", "/workspace/__entry__:6:3"]);
  });

  test.each([
    ["ERR_TIMEOUT", { defaultTimeoutMs: 500 }],
    ["ERR_CPU_LIMIT", { maxCpuMs: 100 }],
  ])("says where the code was at %s", async (code, options) => {
    const workspace = await openWith({ "/workspace/lib/check.ts": TYPED.join("\n") }, options);
    const error = await failureOf(workspace, ENTRY.join("\n"), { input: { id: -1 } });
    expect(error.code).toBe(code);
    expect(placesOf(error)).toEqual([
      expect.stringMatching(/^\/workspace\/lib\/check\.ts:7:/),
      "/workspace/__entry__:6:3",
    ]);
  });

  test.each([
    `await fs.readFile("gone");`,
    `(await import("node:fs")).readFileSync("gone");`,
    "await fs.stat(1);",
    "await save(() => {});",
  ])("has only the guest's line for %s", async (statement) => {
    const error = await failureOf(open({ modules }), main(statement, SAVE));
    expect(placesOf(error)).toEqual([expect.stringMatching(/^\/workspace\/__entry__:2:\d+$/)]);
  });

  test("counts a #! line", async () => {
    const error = await failureOf(open(), "#!/usr/bin/env node\nthrow new Error('x');\nexport default 1");
    expect(placesOf(error)).toEqual(["/workspace/__entry__:2:7"]);
  });
});

test.each([
  `throw Object.assign(new RangeError("no"), { code: "MINE", rows: [1, { deep: true }] });`,
  `throw new Error("outer", { cause: new TypeError("inner", { cause: 7 }) });`,
  `throw { status: 404, body: { reason: "gone" } };`,
  `Promise.reject(new AggregateError([new Error("one")], "all"));`,
])("%s prints what Node does, but for the frames", async (source) => {
  const bare = (text) => text.replace(/\n +(at .*?|\.\.\. \d+ lines matching .*?)(?=( \{|,)?$)/gm, "").trim();
  const ours = bare((await run(open(), source)).stderr.replace("Unhandled rejection: ", ""));
  expect(ours).toMatch(/\}$/);
  expect(bare(outcomeInNode({ "a.cjs": source }, "a.cjs").stderr)).toContain(ours);
});
