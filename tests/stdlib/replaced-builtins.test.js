// A guest that changes built-ins may break the library for itself, but not how its run ends, nor its limits.
const { main, open, openWith, run } = require("../support/guest.js");

const REPLACE_EVERYTHING = `{
  const { ownKeys, getOwnPropertyDescriptor, getPrototypeOf } = Reflect;
  const classes = [Object, Array, String, Number, Promise, Date, Map, Set, WeakMap, RegExp, Function, ArrayBuffer, DataView];
  const iterators = [[], "", new Map(), new Set()].map((iterable) => getPrototypeOf(iterable[Symbol.iterator]()));
  const owners = [...classes, ...classes.map((Class) => Class.prototype), ...iterators, Error.prototype];
  owners.push(JSON, Math, Reflect, getPrototypeOf(Uint8Array.prototype));
  const isMethod = (owner, key) => {
    const { writable, value } = getOwnPropertyDescriptor(owner, key);
    return writable && typeof value === "function" && key !== "constructor" && key !== "prototype";
  };
  const slots = owners.flatMap((owner) => ownKeys(owner).filter((key) => isMethod(owner, key)).map((key) => ({ owner, key })));
  for (let i = 0; i < slots.length; i++) {
    slots[i].owner[slots[i].key] = () => { throw new Error("a replaced " + (slots[i].key.description ?? slots[i].key) + " was used"); };
  }
  globalThis.Map = globalThis.Promise = globalThis.Uint8Array = globalThis.JSON = globalThis.Object = undefined;
}`;

const FREEZE_PROTOTYPES = `{
  const classes = [Object, Array, String, Number, Promise, Date, Map, Set, RegExp, Function, Error, TypeError, RangeError, Uint8Array];
  for (const Class of [...classes, Object.getPrototypeOf(Uint8Array)]) Object.freeze(Object.freeze(Class).prototype);
}`;

const GREED = {
  "resizable buffers": "new ArrayBuffer(2 ** 20, { maxByteLength: 2 ** 21 })",
  "Intl objects": `new Intl.Segmenter().segment(text)`,
};

describe.each([
  ["every built-in is replaced", REPLACE_EVERYTHING],
  ["Object.prototype has get", "Object.prototype.get = () => 'polluted';"],
  ["Object.prototype has value", "Object.prototype.value = 'polluted';"],
  ["Object.prototype has toJSON", "Object.prototype.toJSON = () => 'polluted';"],
  ["the prototypes are frozen", FREEZE_PROTOTYPES],
  ["the global object is frozen", "Object.freeze(globalThis);"],
])("once %s", (_, sabotage) => {
  const outcomeOf = (body, options) =>
    run(open(options), main(`const text = "a".repeat(2 ** 19); ${sabotage} ${body}`));

  test("the run gives its value, which may come from a host function", async () => {
    const modules = { "ws:host": { echo: ([value]) => value } };
    const body = `return await (await import("ws:host")).echo({ a: [1, "b"] });`;
    // The node profile honours `toJSON`, wherever a value inherits it from.
    const profile = sabotage.includes("toJSON") ? "workers" : "node";
    expect(await outcomeOf(body, { modules, profile })).toMatchObject({
      exitCode: 0,
      value: { a: [1, "b"] },
    });
  });

  test.each([
    ["a throw", `throw new RangeError("mine");`],
    ["an unhandled rejection", `(async () => { throw new RangeError("mine"); })();`],
  ])("%s fails the run with its error", async (_, body) => {
    const error = { name: "RangeError", message: expect.stringContaining("mine") };
    expect(await outcomeOf(body)).toMatchObject({ exitCode: 1, error });
  });

  test("a throw in a timer fails the run with its error", async () => {
    const body = `await new Promise(() => { setTimeout(() => { throw new RangeError("mine"); }); ${sabotage} });`;
    expect(await run(open(), main(body))).toMatchObject({ exitCode: 1, error: { message: "mine" } });
  });

  test.each([
    ["throws", `throw new RangeError("mine");`],
    ["leaves a rejection unhandled", `(async () => { throw new RangeError("mine"); })();`],
  ])("a worker that %s reports it to its parent", async (_, statement) => {
    const workspace = await openWith(
      {
        "/workspace/w.js": `onerror = onmessage = onunhandledrejection = () => {}; ${sabotage} ${statement}`,
      },
      { permissions: ["workers", "imports"] },
    );
    const body = `const worker = new Worker("./w.js");
      return (await new Promise((resolve) => { worker.onerror = resolve; })).message;`;
    expect(await run(workspace, main(body))).toMatchObject({ value: "mine" });
  });

  test.each(Object.entries(GREED))("%s still count toward the memory limit", async (_, make) => {
    const body = `let kept; for (let i = 0; i < 200; i++) kept = { kept, item: ${make} };`;
    expect(await outcomeOf(body, { maxMemoryMb: 32 })).toMatchObject({ error: { code: "ERR_MEMORY_LIMIT" } });
  });
});

test("the library keeps the classes that the globals first had", async () => {
  const body = `const when = new Date(0), map = new Map([[1, 2]]);
    globalThis.Date = globalThis.Map = class {};
    console.log(when, structuredClone(map));`;
  expect((await run(open(), main(body))).stdout).toBe("1970-01-01T00:00:00.000Z Map(1) { 1 => 2 }\n");
});
