import type { AgentTool } from "@earendil-works/pi-agent-core";
import type { Context, ToolCall } from "@earendil-works/pi-ai";
import { type AnyTextAdapter, chat } from "@tanstack/ai";
import * as v7 from "ai";
import * as v6 from "ai-v6";
import type { Workspace } from "workcell";
import { createExecTool, createReadTool, createWriteTool, WorkspaceFileStore } from "workcell/tools";
import { createAITools } from "workcell/tools/ai-sdk";
import { createPiTools } from "workcell/tools/pi-ai";
import { createTanStackTools } from "workcell/tools/tanstack-ai";

declare const workspace: Workspace;
declare const call: ToolCall;
declare const adapter: AnyTextAdapter;

const store = new WorkspaceFileStore(workspace);
const set = createAITools({ workspace, root: "/workspace", read: { maxLines: 100 } });
const picked = {
  cat: createReadTool({ store }),
  save: createWriteTool({ store }),
  run: createExecTool({ workspace }),
};
await v7.generateText({ model: "any", prompt: "", tools: set });
await v7.generateText({ model: "any", prompt: "", tools: picked });
await v6.generateText({ model: "any", prompt: "", tools: set });
await v6.generateText({ model: "any", prompt: "", tools: picked });

const saved = await picked.save.execute({ path: "/a", content: "" });
if (!("error" in saved)) saved.bytesWritten satisfies number;
for await (const snapshot of picked.run.execute({ command: "" })) snapshot.command satisfies string;
// @ts-expect-error: `content` is required.
picked.save.execute({ path: "/a" });

const pi = createPiTools({ workspace, constrainedSampling: "require" });
const context: Context = { messages: [], tools: pi.tools };
const result = await pi.execute(call);
context.messages.push({
  role: "toolResult",
  toolCallId: call.id,
  toolName: call.name,
  timestamp: 0,
  ...result,
});
pi.tools.map(
  (tool): AgentTool => ({
    ...tool,
    label: tool.name,
    execute: async (id, input, abortSignal) => ({
      details: undefined,
      ...(await pi.execute({ id, name: tool.name, arguments: input }, { abortSignal })),
    }),
  }),
);

chat({
  adapter,
  threadId: "1",
  messages: [],
  tools: createTanStackTools({ workspace, approve: "mutating", lazy: ["grep"] }),
});
chat({
  adapter,
  threadId: "1",
  messages: [],
  tools: Object.values(createTanStackTools({ workspace, format: "object" })),
});
// @ts-expect-error: there is no such tool.
createTanStackTools({ workspace, approve: ["remove"] });
