const { forAISDKTools } = require("workcell/tools/ai-sdk");
const { z } = require("zod");
const { outputOf } = require("../support/application.js");
const { CALL_ID, openWithTools, toolProgram, withTools } = require("../support/tool-bindings.js");

const tool = (execute, extra) => ({ inputSchema: z.object({}), execute, ...extra });
const openOn = (tools, backendOptions) => openWithTools(forAISDKTools(tools), {}, backendOptions);

test.each(["ai", "ai-v6"])("each kind of schema in %s checks input", async (library) => {
  const program =
    toolProgram(`Object.fromEntries(await Promise.all(Object.entries(tools).map(async ([name, f]) =>
    [name, [(await f({ n: 1 })).details, await f({ n: "1" }).then((answer) => answer.details, message)]])))`);
  const printed = await outputOf(
    `const { jsonSchema, tool, zodSchema } = await import("${library}");
    const { z } = await import("zod");
    const z3 = await import("zod/v3");
    const { createToolBindings } = await import("workcell/modules/tools");
    const { forAISDKTools } = await import("workcell/tools/ai-sdk");
    const shape = (z) => z.object({ n: z.number(), step: z.number().default(2) });
    const validate = async ({ n }) =>
      n === 1 ? { success: true, value: { n, step: 2 } } : { success: false, error: new Error("n: no") };
    const schemas = {
      zod: shape(z),
      zod3: shape(z3),
      wrapped: zodSchema(shape(z)),
      lazy: () => zodSchema(shape(z)),
      callable: Object.assign(() => {}, { "~standard": shape(z)["~standard"] }),
      json: jsonSchema({ type: "object" }, { validate }),
      plain: jsonSchema({ type: "object", properties: { n: { type: "number" } } }),
    };
    const tools = Object.fromEntries(Object.entries(schemas).map(([name, inputSchema]) =>
      [name, tool({ inputSchema, execute: (input) => input })]));
    const modules = { "ws:tools": createToolBindings(forAISDKTools(tools)) };
    const workspace = new Workspace({ backends: [new WorkerJavaScriptBackend({ isolation, modules })] });
    const { value, error } = await (await workspace.runtime.exec(${JSON.stringify(program)})).result();
    console.log(JSON.stringify(value ?? error));
    await workspace.close();`,
    "module",
  );
  const checked = ["zod", "zod3", "wrapped", "lazy", "callable", "json"].map((name) => [
    name,
    [{ n: 1, step: 2 }, expect.stringContaining(`Invalid arguments for ${name}: n: `)],
  ]);
  expect(JSON.parse(printed)).toEqual({
    ...Object.fromEntries(checked),
    plain: [{ n: 1 }, expect.stringContaining("n: expected number")],
  });
});

test.each([
  ["words", "words", "words", false],
  [undefined, "null", null, false],
  [{ at: new Date(0) }, '{"at":"1970-01-01T00:00:00.000Z"}', { at: "1970-01-01T00:00:00.000Z" }, false],
  [{ error: "gone", path: "a" }, "gone", { error: "gone", path: "a" }, true],
  [{ isError: true }, '{"isError":true}', { isError: true }, true],
  [{ error: 1 }, '{"error":1}', { error: 1 }, false],
])("the output %j is answered", async (output, text, details, isError) => {
  async function* stream() {
    yield "draft";
    yield output;
  }
  const workspace = openOn({ plain: tool(async () => output), stream: tool(stream) });
  const answer = { text, details, isError };
  expect(await withTools(workspace, "[await tools.plain(), await tools.stream()]")).toEqual([answer, answer]);
});

test("bytes stay bytes, and are left out of the text", async () => {
  const output = { a: Buffer.from([7, 200]), b: [new Uint8Array([1, 2, 3]).subarray(1), new ArrayBuffer(1)] };
  expect(await withTools(openOn({ go: tool(() => output) }), "tools.go()")).toEqual({
    text: '{"a":"[2 bytes]","b":["[2 bytes]","[1 bytes]"]}',
    details: { a: new Uint8Array([7, 200]), b: [new Uint8Array([2, 3]), new Uint8Array(1)] },
    isError: false,
  });
});

test.each([
  [{ type: "text", value: "short" }, "short", false],
  [{ type: "error-json", value: { why: 1 } }, '{"why":1}', true],
  [
    {
      type: "content",
      value: [
        { type: "text", text: "a" },
        { type: "file", mediaType: "image/png" },
      ],
    },
    "a\n[image: image/png]",
    false,
  ],
])("toModelOutput's %j gives the text", async (shown, text, isError) => {
  const workspace = openOn({
    go: tool(() => 1, { toModelOutput: async ({ output }) => output === 1 && shown }),
  });
  expect(await withTools(workspace, "tools.go()")).toEqual({ text, details: 1, isError });
});

test.each([
  [{ other: "denied" }, "ran"],
  [{ pay: { type: "approved" } }, "ran"],
  [{ pay: "user-approval", other: "approved" }, "absent"],
  [{ pay: { type: "denied" } }, "absent"],
  [{ pay: ({ sum }) => (sum > 9 ? "user-approval" : undefined) }, "ran"],
  [{ pay: async ({ sum }) => (sum > 1 ? "user-approval" : undefined) }, "needs approval"],
  [
    ({ toolCall }) => (toolCall.toolName === "pay" && toolCall.input.sum === 5 ? "denied" : undefined),
    "needs approval",
  ],
  [({ runtimeContext }) => (runtimeContext?.isGuest ? "denied" : undefined), "depends on `runtimeContext`"],
])("toolApproval %# holds for a guest", async (toolApproval, outcome) => {
  const execute = jest.fn(() => "ran");
  const pay = tool(execute, { inputSchema: z.object({ sum: z.number().default(5) }) });
  const workspace = openWithTools(forAISDKTools({ pay, spare: tool(execute) }, { toolApproval }));
  const call = 'tools.pay?.().then(({ text }) => text, message) ?? "absent"';
  expect(await withTools(workspace, call)).toContain(outcome);
  expect(execute).toHaveBeenCalledTimes(outcome === "ran" ? 1 : 0);
});

test("execute gets the SDK's options", async () => {
  const execute = jest.fn();
  await withTools(openOn({ go: tool(execute) }), "tools.go()");
  expect(execute).toHaveBeenCalledWith(
    {},
    {
      toolCallId: expect.stringMatching(CALL_ID),
      messages: [],
      context: {},
      abortSignal: expect.any(AbortSignal),
    },
  );
});

test("only tools that can run unattended are exported, and each call looks again", async () => {
  const old = () => "old";
  let tools = {
    kept: tool(old, { needsApproval: false }),
    dropped: tool(old),
    guarded: tool(old),
    client: tool(undefined),
    always: tool(old, { needsApproval: true }),
    sometimes: tool(old, { needsApproval: () => false }),
  };
  const workspace = openOn(() => tools);
  expect(await withTools(workspace, "Object.keys(tools)")).toEqual(["dropped", "guarded", "kept"]);
  tools = { kept: tool(() => "new"), guarded: tool(old, { needsApproval: true }) };
  expect(
    await withTools(
      workspace,
      "Promise.all(Object.values(tools).map((f) => f().then((a) => a.text, message)))",
    ),
  ).toEqual([
    expect.stringContaining('No tool named "dropped"'),
    expect.stringContaining('No tool named "guarded"'),
    "new",
  ]);
});

test("every tool needs write access", async () => {
  const workspace = openOn({ read: tool(() => "") }, { access: "read" });
  expect(await withTools(workspace, "tools.read().catch(message)")).toContain("write access");
});

test("a kill ends a stream that ignores its signal", async () => {
  let onStart;
  const started = new Promise((resolve) => {
    onStart = resolve;
  });
  async function* endless() {
    onStart();
    while (true) yield await new Promise(setImmediate);
  }
  const run = await openOn({ go: tool(endless) }).runtime.exec(toolProgram("tools.go()"));
  await started;
  await run.kill();
  expect((await run.result()).status).toBe("cancelled");
});

test("a call that is aborted while its input is checked does not run", async () => {
  const controller = new AbortController();
  const inputSchema = z.object({}).refine(async () => controller.abort(new Error("over")) ?? true);
  const execute = jest.fn();
  const [binding] = forAISDKTools({ go: { inputSchema, execute } })();
  await expect(binding.call({}, controller)).rejects.toThrow("over");
  expect(execute).not.toHaveBeenCalled();
});

test("what is not a set of tools is refused", () => {
  expect(() => forAISDKTools([])).toThrow("an object of tools");
  expect(forAISDKTools(async () => ({}))).toThrow("a promise");
});
