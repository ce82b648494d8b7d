import type { Agent } from "@earendil-works/pi-agent-core";
import { validateToolArguments } from "@earendil-works/pi-ai";
import { type ToolSet, tool } from "ai";
import { type ToolSet as ToolSet6, tool as tool6 } from "ai-v6";
import { WorkerJavaScriptBackend, type Workspace } from "workcell";
import { createToolBindings } from "workcell/modules/tools";
import { createAITools, forAISDKTools } from "workcell/tools/ai-sdk";
import { createPiTools, forPiTools } from "workcell/tools/pi-ai";
import { z } from "zod";

declare const agent: Agent;
declare const workspace: Workspace;
declare const sets: [ToolSet, ToolSet6];

const inputSchema = z.object({ n: z.number() });

for (const bindings of [
  forAISDKTools(sets[0]),
  forAISDKTools(() => sets[1]),
  forAISDKTools({ seven: tool({ inputSchema, execute: ({ n }) => n }), six: tool6({ inputSchema }) }),
  forAISDKTools(createAITools({ workspace })),
  forAISDKTools(() => createAITools({ workspace })),
  forPiTools(agent.state.tools, { validate: validateToolArguments }),
  forPiTools(() => agent.state.tools, { validate: (given) => given.label, readOnly: ["search"] }),
  forPiTools(createPiTools({ workspace })),
  forPiTools(() => createPiTools({ workspace })),
  [{ name: "echo", call: (input: object) => ({ text: JSON.stringify(input), isError: false }) }],
]) {
  new WorkerJavaScriptBackend({ modules: { "ws:tools": createToolBindings(bindings) } });
}

// @ts-expect-error: declarations alone cannot be run.
forPiTools(createPiTools({ workspace }).tools);
// @ts-expect-error: tools need an adapter.
createToolBindings(agent.state.tools);
