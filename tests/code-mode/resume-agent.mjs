// One turn of the AI SDK's own loop, for a model that makes the given steps of tool calls and then stops.
import { createAITools } from "workcell/tools/ai-sdk";

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

/** In a step, `"resume"` stands for a call of it with each entry of the last `waiting` that the model saw. */
export async function turn(library, workspace, { messages, steps = [], verdict, stream, ...settings }) {
  const ai = await import(library);
  const mocks = await import(`${library}/test`);
  const Model = library === "ai" ? mocks.MockLanguageModelV4 : mocks.MockLanguageModelV3;
  const partsOf = (list, type) => list.flatMap(({ content }) => content).filter((part) => part.type === type);
  const left = [...steps];
  let seen;

  function answer({ prompt }) {
    seen = partsOf(prompt, "tool-result").map(({ output }) => output);
    const step = left.shift();
    const { waiting } = seen.findLast(({ value }) => value?.waiting)?.value ?? {};
    const calls =
      step === "resume" ? waiting.map((entry) => ["resume", entry]) : step ? [["exec", step]] : [];
    const content = calls.map(([toolName, input], index) => ({
      type: "tool-call",
      toolCallId: `call-${seen.length + index}`,
      toolName,
      input: JSON.stringify(input),
    }));
    return { content, finishReason: { unified: step ? "tool-calls" : "stop" }, usage, warnings: [] };
  }
  const model = new Model({
    doGenerate: async (call) => answer(call),
    async doStream(call) {
      const { content, finishReason } = answer(call);
      return { stream: ReadableStream.from([...content, { type: "finish", finishReason, usage }]) };
    },
  });

  const history = messages ? [...messages] : [{ role: "user", content: "Go." }];
  if (verdict !== undefined) {
    const content = partsOf(history.slice(-1), "tool-approval-request").map(({ approvalId }) => ({
      type: "tool-approval-response",
      approvalId,
      approved: verdict,
    }));
    history.push({ role: "tool", content });
  }
  const tools = createAITools({ workspace });
  const options = { model, tools, messages: history, stopWhen: ai.stepCountIs(9), ...settings };
  const result = await (stream ? ai.streamText : ai.generateText)(options);
  const added = await (library === "ai" ? result.responseMessages : (await result.response).messages);
  return { messages: [...history, ...added], seen };
}
