import { generateText } from "ai-v6";
import type { Workspace } from "workcell";
import { createAITools } from "workcell/tools/ai-sdk";
import { createPiTools } from "workcell/tools/pi-ai";
import { createTanStackTools } from "workcell/tools/tanstack-ai";

type Imported = import("@earendil-works/pi-ai", { with: { "resolution-mode": "import" }}).Context;

export async function use(workspace: Workspace, adapter: never): Promise<Imported> {
  const [v7, { chat }] = await Promise.all([import("ai"), import("@tanstack/ai")]);
  await generateText({ model: "any", prompt: "", tools: createAITools({ workspace }) });
  await v7.generateText({ model: "any", prompt: "", tools: createAITools({ workspace }) });
  chat({ adapter, threadId: "1", messages: [], tools: createTanStackTools({ workspace }) });
  return { messages: [], tools: createPiTools({ workspace }).tools };
}
