import { Agent } from "@earendil-works/pi-agent-core";
import { createFauxCore, fauxAssistantMessage, fauxToolCall } from "@earendil-works/pi-ai";
import { createPiTools } from "workcell/tools/pi-ai";

export async function converse(workspace, calls) {
  let seen = [];
  const faux = createFauxCore({});
  faux.setResponses([
    ...calls.map(([name, input]) =>
      fauxAssistantMessage(fauxToolCall(name, input), { stopReason: "toolUse" }),
    ),
    ({ messages }) => {
      seen = messages.filter(({ role }) => role === "toolResult");
      return fauxAssistantMessage("Done.");
    },
  ]);
  const { tools, execute } = createPiTools({ workspace });
  const agentTools = tools.map((tool) => ({
    ...tool,
    label: tool.name,
    execute: (id, input, abortSignal) => execute({ id, name: tool.name, arguments: input }, { abortSignal }),
  }));
  const agent = new Agent({
    initialState: { model: faux.getModel(), tools: agentTools },
    streamFn: faux.streamSimple,
  });
  await agent.prompt("Go.");
  return seen.map(({ content, isError }) => ({ content, isError }));
}
