// A second route, which shares the workspace and uses the other entry points.
import { createAITools } from "workcell/tools/ai-sdk";
import { getWorkspace } from "../../../lib/workspace.js";

export async function POST() {
  const workspace = getWorkspace();
  const { read } = createAITools({ workspace });
  const { content } = await read.execute({ path: "/workspace/note.txt" }, { toolCallId: "1", messages: [] });
  await workspace.git.init({ dir: "/workspace" });
  const status = await workspace.git.status({ dir: "/workspace" });
  return Response.json({ content, changed: status.map(({ path }) => path) });
}
