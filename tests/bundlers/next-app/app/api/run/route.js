import { getWorkspace } from "../../../lib/workspace.js";

export async function POST(request) {
  const { source, input } = await request.json();
  const run = await getWorkspace().runtime.exec(source, { input });
  const { value } = await run.result();
  return Response.json({ value });
}
