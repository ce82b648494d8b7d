import { chat, maxIterations } from "@tanstack/ai";
import { createTanStackTools } from "workcell/tools/tanstack-ai";

export async function converse(workspace, calls) {
  let seen = [];
  const adapter = {
    kind: "text",
    name: "scripted",
    model: "scripted",
    async *chatStream({ messages }) {
      seen = messages.filter(({ role }) => role === "tool").map(({ content }) => content);
      const run = { runId: `run-${seen.length}`, threadId: "thread" };
      const [toolCallName, input] = calls[seen.length] ?? [];
      yield { type: "RUN_STARTED", ...run };
      if (toolCallName) {
        const toolCallId = `call-${seen.length}`;
        yield { type: "TOOL_CALL_START", toolCallId, toolCallName };
        yield { type: "TOOL_CALL_ARGS", toolCallId, delta: JSON.stringify(input) };
        yield { type: "TOOL_CALL_END", toolCallId };
      }
      yield { type: "RUN_FINISHED", ...run, finishReason: toolCallName ? "tool_calls" : "stop" };
    },
  };
  const stream = chat({
    adapter,
    threadId: "thread",
    messages: [{ role: "user", content: "Go." }],
    tools: createTanStackTools({ workspace }),
    agentLoopStrategy: maxIterations(calls.length + 1),
  });
  for await (const event of stream) if (event.type === "RUN_ERROR") throw new Error(event.message);
  return seen;
}
