const { createPiTools, forPiTools } = require("workcell/tools/pi-ai");
const { outputOf } = require("../support/application.js");
const { addEntries } = require("../support/files.js");
const { CALL_ID, openWithTools, toolProgram, withTools } = require("../support/tool-bindings.js");

const tool = (name, result = { content: [] }) => ({ name, execute: jest.fn(async () => result) });

test("a pi agent's tool is prepared, checked by pi and run", async () => {
  const program = toolProgram('[await tools.double({ value: "21" }), await tools.double({}).catch(message)]');
  const printed = await outputOf(
    `const { Type, validateToolArguments } = await import("@earendil-works/pi-ai");
    const { Agent } = await import("@earendil-works/pi-agent-core");
    const { createToolBindings } = await import("workcell/modules/tools");
    const { forPiTools } = await import("workcell/tools/pi-ai");
    const double = {
      name: "double",
      label: "Double",
      description: "Doubles a number.",
      parameters: Type.Object({ n: Type.Number() }),
      prepareArguments: (input) => ("value" in input ? { n: input.value } : input),
      execute: async (id, { n }) => ({ content: [{ type: "text", text: String(n + n) }], details: { n } }),
    };
    const agent = new Agent({ initialState: { tools: [double] }, streamFn() {} });
    const bindings = forPiTools(() => agent.state.tools, { validate: validateToolArguments });
    const modules = { "ws:tools": createToolBindings(bindings) };
    const workspace = new Workspace({ backends: [new WorkerJavaScriptBackend({ isolation, modules })] });
    const { value, error } = await (await workspace.runtime.exec(${JSON.stringify(program)})).result();
    console.log(JSON.stringify(value ?? error));
    await workspace.close();`,
    "module",
  );
  expect(JSON.parse(printed)).toEqual([
    { text: "42", details: { n: 21 }, isError: false },
    expect.stringMatching(/Validation failed.*double/),
  ]);
});

test("a result becomes an answer", async () => {
  const content = [
    { type: "text", text: "top" },
    { type: "image", mimeType: "image/png" },
    { type: "audio" },
  ];
  const full = tool("full", { content, details: 0, structuredContent: null, isError: true });
  const workspace = openWithTools(forPiTools([full, tool("bare")]));
  expect(await withTools(workspace, "[await tools.full({ a: 1 }), await tools.bare()]")).toEqual([
    { text: "top\n[image: image/png]\n[audio]", details: 0, structuredContent: null, isError: true },
    { text: "", details: null, isError: false },
  ]);
  expect(full.execute).toHaveBeenCalledWith(
    expect.stringMatching(CALL_ID),
    { a: 1 },
    expect.any(AbortSignal),
  );
});

test("validate sees the call that execute gets", async () => {
  const go = tool("go");
  const validate = jest.fn(() => ({ b: 2 }));
  await withTools(openWithTools(forPiTools([go], { validate })), "tools.go({ a: 1 })");
  const [id, args] = go.execute.mock.calls[0];
  expect(validate).toHaveBeenCalledWith(go, { type: "toolCall", id, name: "go", arguments: { a: 1 } });
  expect(args).toEqual({ b: 2 });
});

test("the tools are those seen at connection", async () => {
  let tools = [tool("go", { content: [], details: "old" })];
  const workspace = openWithTools(forPiTools(() => tools));
  await withTools(workspace, "tools.go()");
  tools = [tool("go", { content: [], details: "new" })];
  expect((await withTools(workspace, "tools.go()")).details).toBe("old");
});

test("only the tools in readOnly run without write access", async () => {
  const bindings = forPiTools([tool("peek"), tool("read")], { readOnly: ["peek"] });
  const workspace = openWithTools(bindings, {}, { access: "read" });
  expect(
    await withTools(workspace, "[(await tools.peek()).isError, await tools.read().catch(message)]"),
  ).toEqual([false, expect.stringContaining("write access")]);
});

test("workcell's own tools read a hundred files in one read-only run", async () => {
  const workspace = openWithTools(forPiTools(() => createPiTools({ workspace })));
  const paths = Array.from({ length: 100 }, (_, index) => `/workspace/${index}.txt`);
  await addEntries(workspace.fs, Object.fromEntries(paths.map((path) => [path, `in ${path}`])));
  const calls = `{
    texts: await Promise.all(input.map(async (path) => (await tools.read({ path })).text)),
    bad: await tools.read({ path: 1 }),
    write: await tools.write({ path: input[0], content: "" }).catch(message),
    names: Object.keys(tools),
  }`;
  expect(await withTools(workspace, calls, { input: paths, permissions: ["read"] })).toEqual({
    texts: paths.map((path) => `in ${path}`),
    bad: { text: expect.stringContaining("Invalid arguments for read"), details: null, isError: true },
    write: expect.stringContaining("write access"),
    names: ["delete", "edit", "find", "grep", "ls", "read", "write"],
  });
});

test.each([
  [[{}], "an array of tools"],
  [[[{ name: "read" }]], "pass the whole result"],
  [[[], { readOnly: true }], "readOnly must be"],
  [[[], { validate: true }], "validate must be"],
  [[[], { readonly: [] }], 'Did you mean "readOnly"'],
])("forPiTools refuses %j", (args, message) => {
  expect(() => forPiTools(...args)).toThrow(message);
});
