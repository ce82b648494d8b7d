// An AI SDK agent with a workspace. It has file tools, and its code can call those tools too.
import { generateText, stepCountIs } from "ai";
import { WorkerJavaScriptBackend, Workspace } from "workcell";
import { createToolBindings } from "workcell/modules/tools";
import { createAITools, forAISDKTools } from "workcell/tools/ai-sdk";
import { scriptedModel } from "./scripted-model.mjs";

// For a real model, change this line, as in `const model = anthropic("claude-sonnet-4-5");`.
const model = scriptedModel();

const modules = { "ws:tools": createToolBindings(forAISDKTools(() => tools)) };
const workspace = new Workspace({ backends: [new WorkerJavaScriptBackend({ modules })] });
const tools = createAITools({ workspace, root: "/workspace" });

try {
  await workspace.fs.mkdir("/workspace/orders", { recursive: true });
  for (let order = 1; order <= 100; order++) {
    await workspace.fs.writeFile(`/workspace/orders/${order}.json`, JSON.stringify({ amount: order }));
  }
  const { steps, text } = await generateText({
    model,
    tools,
    stopWhen: stepCountIs(10),
    prompt: "Add up the amounts of the orders in /workspace/orders.",
  });
  for (const { toolName } of steps.flatMap((step) => step.toolCalls)) console.log("Called", toolName);
  console.log(text);
} finally {
  await workspace.close();
}
