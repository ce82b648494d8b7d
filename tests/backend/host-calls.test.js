const { setTimeout: sleep } = require("node:timers/promises");
const { caughtIn, refusalOf, saying } = require("../support/failures.js");
const { main, open, openWith, returned, run } = require("../support/guest.js");

const IMPORT = `import { call } from "ws:host";`;
const serving = (call, options) => ({ modules: { "ws:host": { call } }, ...options });
const DEEP = "Array(513).fill().reduce((inner) => [inner], 0)";

describe("a call is refused before it reaches the host", () => {
  test.each([
    ["call(() => {})", saying("ERR_INVALID_VALUE", "plain data")],
    ["call({ at: new Date() })", saying("ERR_INVALID_VALUE", "plain data", "Date")],
    ["call(new Uint8Array(1))", saying("ERR_INVALID_VALUE", "plain data")],
    ["call(((a) => (a.a = a))({}))", saying("ERR_INVALID_VALUE", "acyclic")],
    [`call(${DEEP})`, saying("ERR_INVALID_VALUE", "too deeply")],
    [
      `call("x".repeat(5000))`,
      saying("ERR_CALL_SIZE_LIMIT", "request exceeds 5000 bytes", "maxCapabilityBytes"),
    ],
    [
      `call("x".repeat(1e6))`,
      saying("ERR_CALL_SIZE_LIMIT", "request exceeds 5000 bytes", "maxCapabilityBytes"),
    ],
    [
      `call("x".repeat(2000))`,
      saying("ERR_REQUEST_TOTAL_LIMIT", "capability requests exceed 2000 bytes", "maxCapabilityRequestBytes"),
    ],
  ])("%s, which is not counted", async (expression, error) => {
    const call = jest.fn();
    const workspace = open(
      serving(call, { profile: "workers", maxCapabilityBytes: 5000, maxCapabilityRequestBytes: 2000 }),
    );
    const body = `return await ${expression}.catch(({ code, message }) => ({ code, message }));`;
    expect(await run(workspace, main(body, IMPORT))).toMatchObject({ value: error, usage: { hostCalls: 0 } });
    expect(call).not.toHaveBeenCalled();
  });
});

describe("an answer is withheld after the call was made", () => {
  test.each([
    ["x".repeat(5001), saying("ERR_CALL_SIZE_LIMIT", "response exceeds 5000 bytes", "maxCapabilityBytes")],
    [
      "x".repeat(2001),
      saying(
        "ERR_RESPONSE_TOTAL_LIMIT",
        "capability responses exceed 2000 bytes",
        "maxCapabilityResponseBytes",
      ),
    ],
    [Buffer.from("a"), saying("ERR_INVALID_VALUE", "plain data")],
    [
      Array(513)
        .fill()
        .reduce((inner) => [inner], 0),
      saying("ERR_INVALID_VALUE", "too deeply"),
    ],
  ])("case %#", async (answer, error) => {
    const call = jest.fn(() => answer);
    const workspace = open(
      serving(call, { profile: "workers", maxCapabilityBytes: 5000, maxCapabilityResponseBytes: 2000 }),
    );
    expect(await caughtIn(workspace, "call()", IMPORT)).toMatchObject(error);
    expect(call).toHaveBeenCalledTimes(1);
  });
});

test("a size is 8 for each container and scalar, and the bytes of each key and string", async () => {
  // The arguments, an object, its key, an array, two scalars and an empty string.
  const fixed = 8 + 8 + 2 + 8 + 2 * 8 + 1;
  const body = `const send = (n) => call({ é: [null, 1.5, ""] }, "x".repeat(n)).then(() => "ok", (e) => e.code);
    return [await send(input), await send(input + 1)];`;
  const workspace = open(serving(() => {}, { maxCapabilityBytes: 256 }));
  expect(await returned(workspace, main(body, IMPORT), { input: 256 - fixed })).toEqual([
    "ok",
    "ERR_CALL_SIZE_LIMIT",
  ]);
});

test("an error is cut to fit maxCapabilityBytes", async () => {
  const workspace = open(
    serving(() => Promise.reject(new Error("é".repeat(999))), { maxCapabilityBytes: 256 }),
  );
  expect((await caughtIn(workspace, "call()", IMPORT)).message).toBe("é".repeat((256 - 64) / 2));
});

test("a call refused for its path is counted", async () => {
  const error = await caughtIn(
    open({ profile: "workers", maxCapabilityCalls: 1 }),
    `fs.stat("/").catch(() => fs.stat("."))`,
  );
  expect(error).toMatchObject(saying("ERR_CALL_LIMIT", "exceeds 1 capability calls", "maxCapabilityCalls"));
});

test("calls past maxConcurrentCapabilityCalls wait in order, and their deadlines start when they are made", async () => {
  const [order, allowances] = [[], []];
  let inFlight = 0;
  const call = async ([n], { deadline }) => {
    order.push([n, ++inFlight]);
    allowances.push(deadline);
    await sleep(20);
    inFlight--;
  };
  const workspace = open(serving(call, { maxConcurrentCapabilityCalls: 1 }));
  await returned(workspace, main("await Promise.all([0, 1, 2].map((n) => call(n)));", IMPORT));
  expect(order).toEqual([
    [0, 1],
    [1, 1],
    [2, 1],
  ]);
  expect(allowances[2] - allowances[0]).toBeGreaterThanOrEqual(30);
});

test.each([
  [
    Object.assign(new TypeError("no"), { code: "E1", path: "/p", extra: 1 }),
    { message: "no", code: "E1", path: "/p" },
  ],
  [Object.assign(new Error("no"), { code: 404, path: [] }), { message: "no" }],
  ["text", { message: "text" }],
  [undefined, { message: "undefined" }],
])("a thrown %p reaches the guest as a plain Error", async (thrown, fields) => {
  const body = `return call().catch((e) => [e.constructor === Error, { ...e, message: e.message }, e.stack]);`;
  const [isPlain, seen, stack] = await returned(
    open(serving(() => Promise.reject(thrown))),
    main(body, IMPORT),
  );
  expect([isPlain, seen]).toEqual([true, fields]);
  expect(stack).not.toContain(__filename);
});

test("resolvePath starts at root, whatever the cwd, and confines", async () => {
  const call = ([path, allowMissing], { resolvePath }) =>
    resolvePath(path, { allowMissing }).catch((e) => e.code ?? e.name);
  const workspace = await openWith({ "/workspace/a": "", "/workspace/link": { link: "a" } }, serving(call));
  const input = [["a"], ["b"], ["b/c", true], ["../a", true], ["link", true], [1], [""]];
  const source = main("return Promise.all(input.map((args) => call(...args)));", IMPORT);
  expect(await returned(workspace, source, { input, cwd: "sub" })).toEqual([
    "/workspace/a",
    "ENOENT",
    "/workspace/b/c",
    "ERR_PATH_OUTSIDE_ROOT",
    "ERR_PATH_SYMLINK",
    "TypeError",
    "/workspace",
  ]);
});

describe("a factory", () => {
  test.each([
    [{}, ["artifacts", "git", "runtime"]],
    [{ assets: { share() {} } }, ["artifacts", "assets", "git", "runtime"]],
  ])("of a workspace with %p gets %p", async (options, keys) => {
    const factory = jest.fn(() => ({}));
    await open({ modules: { "ws:host": factory } }, options).ready({ all: true });
    expect(Object.keys(factory.mock.calls[0][0]).sort()).toEqual(keys);
  });

  test("that throws fails the connection, which is tried again", async () => {
    const thrown = new Error("not yet");
    const factory = jest.fn(() => {
      if (factory.mock.calls.length < 3) throw thrown;
      return { call: () => 1 };
    });
    const workspace = open({ modules: { "ws:host": factory } });
    await expect(workspace.ready({ all: true })).rejects.toBe(thrown);
    expect(await refusalOf(workspace, "export default 1")).toBe(thrown);
    expect(await returned(workspace, main("return call();", IMPORT))).toBe(1);
  });

  test("cannot be async", async () => {
    const workspace = open({ modules: { "ws:host": async () => ({ call() {} }) } });
    expect(await refusalOf(workspace, "export default 1")).toMatchObject(
      saying("ERR_INVALID_OPTION", "ws:host", "promise"),
    );
  });
});

describe("calls in quick succession", () => {
  const caller = main(
    "for (let n = 0; n < input; n++) await step(); return 0;",
    'import { step } from "ws:host";',
  );
  const callOften = (step, calls) =>
    returned(open({ modules: { "ws:host": { step } }, maxCapabilityCalls: calls }), caller, { input: calls });

  test("each comes after the ticks and microtasks that the last one left", async () => {
    let [calls, leftovers, early] = [0, 0, 0];
    await callOften(() => {
      if (leftovers !== calls++) early++;
      Promise.resolve().then(() => process.nextTick(() => leftovers++));
    }, 3000);
    expect({ calls, early }).toEqual({ calls: 3000, early: 0 });
  });

  test("leave Node's event loop turning", async () => {
    let turns = 0;
    let immediate = setImmediate(function count() {
      turns++;
      immediate = setImmediate(count);
    });
    const turnsSeen = new Set();
    try {
      await callOften(() => void turnsSeen.add(turns), 3000);
    } finally {
      clearImmediate(immediate);
    }
    // Node itself would take 500 calls in one turn.
    expect(turnsSeen.size).toBeGreaterThan(3000 / 33);
  });

  test("each has a context that keeps its signal when it is spread", async () => {
    const copies = [];
    await callOften((_, context) => void copies.push({ ...context }), 2);
    expect(copies.map(({ signal }) => signal.aborted)).toEqual([false, false]);
    expect(copies[0].signal).not.toBe(copies[1].signal);
  });
});
