// ws:tools carries the schemas, descriptions and approvals of an agent's tools.
const { WorkerJavaScriptBackend } = require("workcell");
const { createToolBindings } = require("workcell/modules/tools");
const { forAISDKTools } = require("workcell/tools/ai-sdk");
const { forPiTools } = require("workcell/tools/pi-ai");
const { z } = require("zod");
const { openWithTools, toolProgram, withTools } = require("../support/tool-bindings.js");

const inputSchema = z.object({ sum: z.number(), unit: z.string().default("EUR") });
const aiTool = (more) => ({
  description: "Pays a bill.",
  inputSchema,
  execute: jest.fn(() => "paid"),
  ...more,
});
const piTool = (more) => ({
  name: "pay-bill",
  description: "Pays a bill.",
  parameters: { type: "object", properties: { sum: { type: "number" } }, required: ["sum"] },
  execute: jest.fn(() => ({ content: [] })),
  ...more,
});
const backendOf = (bindings) =>
  new WorkerJavaScriptBackend({ modules: { "ws:tools": createToolBindings(bindings) } });

describe.each([
  ["forAISDKTools", aiTool, (tool) => forAISDKTools({ "pay-bill": tool })],
  ["forPiTools", piTool, (tool) => forPiTools([tool])],
])("%s", (_, make, adapt) => {
  test("declares a tool before the backend connects", () => {
    const backend = backendOf(adapt(make()));
    const declaration = /Pays a bill.*function pay_bill\(input: \{\s*sum: number.*isError: boolean/s;
    expect(backend.declarations()).toMatch(declaration);
    expect(backend.description).toMatch(declaration);
  });

  test("refuses bad input, and shows the declaration", async () => {
    const tool = make();
    const call = 'tools.pay_bill({ sum: "5" }).catch((e) => [e.code, e.message])';
    expect(await withTools(openWithTools(adapt(tool)), call)).toEqual([
      "ERR_INVALID_ARGUMENTS",
      expect.stringMatching(/sum: expected number, found "5".*function pay_bill/s),
    ]);
    expect(tool.execute).not.toHaveBeenCalled();
  });
});

test("an output schema types the details, even if it is recursive", () => {
  const outputSchema = z.object({ label: z.string(), next: z.lazy(() => outputSchema).optional() });
  const declarations = backendOf(forAISDKTools({ pay: aiTool({ outputSchema }) })).declarations();
  expect(declarations).toMatch(/details: (\w+).*\1\b.*label: string;?\s*next\?: \1/s);
});

test("declarations follow the tools until a connection fixes them", async () => {
  const tools = { early: aiTool() };
  const workspace = openWithTools(forAISDKTools(() => tools));
  const description = () => workspace.runtime.backends()[0].description;
  expect(description()).toContain("function early(");
  tools.later = aiTool();
  expect(description()).toContain("function later(");
  await withTools(workspace, "1");
  tools.late = aiTool();
  expect(description()).not.toContain("function late(");
});

test("500 tools are described in 8 KiB", () => {
  const tools = Array.from({ length: 500 }, (_, at) => [`pay_the_bill_${at}`, aiTool()]);
  expect(Buffer.byteLength(backendOf(forAISDKTools(Object.fromEntries(tools))).description)).toBeLessThan(
    8192,
  );
});

test.each([
  [{ needsApproval: true }, undefined, true, "paid"],
  [{ needsApproval: true }, undefined, false, "ERR_NOT_APPROVED"],
  [{ needsApproval: async ({ sum }) => sum > 1 }, undefined, true, "paid"],
  [{ needsApproval: ({ sum }) => sum > 9 }, undefined, undefined, "paid"],
  [{ needsApproval: (_, { messages }) => messages.length > 0 }, undefined, true, "paid"],
  [{}, { pay: "user-approval" }, true, "paid"],
  [{ needsApproval: true }, () => "denied", undefined, "ERR_NOT_APPROVED"],
])("approvals: true keeps a tool that asks (%#)", async (more, toolApproval, approved, outcome) => {
  const pay = aiTool(more);
  const asked = [];
  const onWait = ({ id, callId, payload }) => {
    asked.push(payload);
    return workspace.runtime.respond(id, callId, { approved });
  };
  const bindings = forAISDKTools({ pay }, { approvals: true, toolApproval });
  const workspace = openWithTools(bindings, {}, { onInterrupt: "replay", onWait });
  const run = await workspace.runtime.exec(
    toolProgram("tools.pay({ sum: 5 }).then((a) => a.text, (e) => e.code)"),
  );
  const input = { sum: 5, unit: "EUR" };
  expect((await run.result()).value).toBe(outcome);
  expect(asked).toEqual(approved === undefined ? [] : [{ type: "approval", name: "pay", input }]);
  expect(pay.execute.mock.calls.map(([given]) => given)).toEqual(outcome === "paid" ? [input] : []);
});
