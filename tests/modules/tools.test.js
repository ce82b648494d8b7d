const { createToolBindings } = require("workcell/modules/tools");
const { outputOf } = require("../support/application.js");
const { returned } = require("../support/guest.js");
const { openWithTools, withTools } = require("../support/tool-bindings.js");

const echo = (name, extra) => ({
  name,
  call: jest.fn((input) => ({ text: name, details: input, isError: false })),
  ...extra,
});
const NAMES = "Object.keys(tools)";

test("an answer arrives as it is, and a throw rejects", async () => {
  const answer = { text: "no", isError: true, structuredContent: [1] };
  const jam = () => Promise.reject(new Error("jammed"));
  const workspace = openWithTools([echo("soft", { call: () => answer }), echo("hard", { call: jam })]);
  expect(await withTools(workspace, "[await tools.soft(), await tools.hard().catch(message)]")).toEqual([
    answer,
    "jammed",
  ]);
});

test("a tool takes one object, or nothing", async () => {
  const tool = echo("look");
  const workspace = openWithTools([tool]);
  const calls = '[[{ a: 1 }], [], ["a"], [[]], [null], [{}, {}]]';
  expect(
    await withTools(
      workspace,
      `Promise.all(${calls}.map((a) => tools.look(...a).then((r) => r.details, message)))`,
    ),
  ).toEqual([{ a: 1 }, {}, ...Array(4).fill(expect.stringContaining("one object"))]);
  expect(tool.call).toHaveBeenCalledTimes(2);
});

test("every name becomes an export", async () => {
  const names = {
    a_b_c_d: "a-b.c\td",
    ef$é: "e/f:$e\u0301",
    日本: "日本",
    खोजें: "खोजें",
    _: "?",
    _3d: "#3d",
    default_: "default",
    then_: "th/en",
    __proto___: "__proto__",
    delete: "delete",
    constructor: "constructor",
  };
  const workspace = openWithTools(Object.values(names).map((name) => echo(name)));
  const entries = "Promise.all(Object.entries(tools).map(async ([name, f]) => [name, (await f()).text]))";
  expect(Object.fromEntries(await withTools(workspace, entries))).toEqual(names);
});

test.each([
  [undefined, ["a_b"]],
  [[], ["a_b", "exec"]],
  [["a-b"], ["exec"]],
  [["a_b"], ["a_b", "exec"]],
])("exclude %j leaves %j", async (exclude, names) => {
  expect(await withTools(openWithTools([echo("exec"), echo("a-b")], { exclude }), NAMES)).toEqual(names);
});

test("a clash fails the connection, and the next one reads the bindings again", async () => {
  const bindings = [];
  const workspace = openWithTools(() => bindings);
  bindings.push(echo("a-b"), echo("a.b"));
  await expect(withTools(workspace, NAMES)).rejects.toThrow(/"a-b" and "a.b".*"a_b"/);
  bindings.pop();
  expect(await withTools(workspace, NAMES)).toEqual(["a_b"]);
});

test("with no tools, only importers fail", async () => {
  const workspace = openWithTools([echo("exec")]);
  expect(await returned(workspace, "export default 1;")).toBe(1);
  await expect(withTools(workspace, NAMES)).rejects.toThrow("ws:tools");
});

test.each([
  ["backend", { access: "read" }, {}],
  ["run", {}, { permissions: ["read"] }],
])("a read-only %s calls only readOnly tools", async (_, backendOptions, execOptions) => {
  const poke = echo("poke", { readOnly: "yes" });
  const workspace = openWithTools([echo("peek", { readOnly: true }), poke], {}, backendOptions);
  const calls = "[(await tools.peek()).text, await tools.poke().catch((e) => [e.code, e.message])]";
  expect(await withTools(workspace, calls, execOptions)).toEqual([
    "peek",
    ["EACCES", expect.stringContaining("write access")],
  ]);
  expect(poke.call).not.toHaveBeenCalled();
});

test("an aborted call does not run", async () => {
  const tool = echo("look");
  const context = { access: "read-write", signal: AbortSignal.abort(new Error("over")) };
  await expect(createToolBindings([tool])({}).look([], context)).rejects.toThrow("over");
  expect(tool.call).not.toHaveBeenCalled();
});

describe("the description", () => {
  test("follows the tools, and names those that are excluded", () => {
    const bindings = [echo("exec"), echo("send-mail")];
    const factory = createToolBindings(bindings);
    expect(factory.description).toMatch(/isError.*Exports: `send_mail`\..*unavailable.*`exec`/);
    bindings.push(echo("book.room"));
    expect(factory.description).toContain("`send_mail`, `book_room`");
    expect(createToolBindings(bindings, { exclude: [] }).description).not.toContain("unavailable");
    expect(createToolBindings(bindings, { description: "Mine." }).description).toBe("Mine.");
  });

  test("leaves an iterator for the connection", async () => {
    const workspace = openWithTools([echo("only_once")].values());
    expect(workspace.runtime.backends()[0].description).not.toContain("only_once");
    expect(await withTools(workspace, NAMES)).toEqual(["only_once"]);
  });

  test("survives a function that throws", () => {
    const factory = createToolBindings(() => {
      throw new Error("not yet");
    });
    expect(factory.description).toContain("isError");
    expect(factory.description).not.toContain("Exports");
  });

  test("can be read by the function that it calls", () => {
    const bindings = jest.fn(() => [echo("look", { note: factory.description })]);
    const factory = createToolBindings(bindings);
    expect(factory.description).toContain("`look`");
    expect(bindings).toHaveBeenCalledTimes(1);
  });
});

test.each([
  [[{ read: {} }], "bindings must be"],
  [["read"], "bindings must be"],
  [[[], { exclude: "exec" }], "exclude must be"],
  [[[], { description: 1 }], "description must be"],
  [[[], { excludes: [] }], 'Did you mean "exclude"'],
])("createToolBindings refuses %j", (args, message) => {
  expect(() => createToolBindings(...args)).toThrow(message);
});

test.each([
  [[{ name: "read", execute() {} }], "forPiTools"],
  [async () => [], "an iterable"],
])("what is not a binding fails the connection (%#)", async (bindings, message) => {
  await expect(withTools(openWithTools(bindings), NAMES)).rejects.toThrow(message);
});

test("the module loads no package", async () => {
  const body = `require("workcell/modules/tools");
    console.log(Object.keys(require.cache).filter((path) => path.includes("node_modules")));`;
  expect(await outputOf(body)).toBe("[]\n");
});
