// Stands in for a model, so that agent.mjs needs no network and no key.
import { MockLanguageModelV4 } from "ai/test";

const PROGRAM = `
  import * as tools from "ws:tools";

  const { details } = await tools.find({ pattern: "*.json", path: "/workspace/orders" });
  let total = 0;
  for (const { path } of details.entries) {
    total += JSON.parse((await tools.read({ path })).details.content).amount;
  }
  return { orders: details.count, total };`;

/** Looks at one order, adds all of them up in one run, and reports what that run returned. */
export function scriptedModel() {
  const call = (toolName, input) => ({
    type: "tool-call",
    toolCallId: toolName,
    toolName,
    input: JSON.stringify(input),
  });
  const turns = [
    () => call("read", { path: "/workspace/orders/1.json" }),
    () => call("exec", { command: PROGRAM }),
    (prompt) => {
      const { orders, total } = prompt.at(-1).content[0].output.value.result;
      return { type: "text", text: `The ${orders} orders add up to ${total}.` };
    },
  ];
  return new MockLanguageModelV4({
    async doGenerate({ prompt }) {
      const part = turns.shift()(prompt);
      return {
        content: [part],
        finishReason: { unified: part.type === "text" ? "stop" : "tool-calls" },
        usage: { inputTokens: {}, outputTokens: {} },
        warnings: [],
      };
    },
  });
}
