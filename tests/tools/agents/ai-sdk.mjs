import { createAITools } from "workcell/tools/ai-sdk";

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

export async function converse(workspace, calls, library) {
  const { generateText, stepCountIs } = await import(library);
  const mocks = await import(`${library}/test`);
  const Model = library === "ai" ? mocks.MockLanguageModelV4 : mocks.MockLanguageModelV3;
  let seen = [];
  const model = new Model({
    async doGenerate({ prompt }) {
      seen = prompt.filter(({ role }) => role === "tool").map(({ content }) => content[0].output);
      const [toolName, input] = calls[seen.length] ?? [];
      const part = toolName
        ? { type: "tool-call", toolCallId: `call-${seen.length}`, toolName, input: JSON.stringify(input) }
        : { type: "text", text: "Done." };
      return {
        content: [part],
        finishReason: { unified: toolName ? "tool-calls" : "stop" },
        usage,
        warnings: [],
      };
    },
  });
  const tools = createAITools({ workspace });
  await generateText({ model, tools, prompt: "Go.", stopWhen: stepCountIs(calls.length + 1) });
  return seen;
}
