// The build bundles this file with the SDK, zod and the tools: see scripts/lib/mcp.mjs.

import { McpServer, type Tool } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { codeOf } from "../base/errors.js";
import { inputJsonSchema, type ToolName, type ToolSet } from "../tools/definition.js";
import { invoke } from "../tools/invoke.js";
import { defineTools } from "../tools/set.js";
import { annotationsFor, instructionsFor, type Offer, toolsOf } from "./offer.js";
import { startProgress } from "./progress.js";
import { fits, resultOf, SAFE_TEXT_BYTES, shortened } from "./result.js";

const { name, version } = require("../../../package.json");

function describe(tools: ToolSet, offer: Offer): Tool[] {
  const annotations = annotationsFor(offer);
  return Object.entries(tools).map(([name, tool]) => ({
    name,
    description: tool.description,
    inputSchema: inputJsonSchema(tool.inputSchema) as Tool["inputSchema"],
    annotations: annotations[name as ToolName],
  }));
}

function createServer(tools: ToolSet, offer: Offer): McpServer {
  const product = new McpServer({ name, version }, { instructions: instructionsFor(offer) });
  // `registerTool` would validate arguments before they are mended, and refuse an unknown tool out of the model's sight.
  const { server } = product;
  server.registerCapabilities({ tools: {} });
  server.setRequestHandler("tools/list", () => ({ tools: describe(tools, offer) }));
  server.setRequestHandler("tools/call", async ({ params }, context) => {
    const progress = startProgress(context);
    const outcome = await invoke(tools, params.name, params.arguments, {
      abortSignal: context.mcpReq.signal,
      onSnapshot: progress?.report,
    });
    progress?.stop();
    const result = resultOf(outcome);
    if (fits(result)) return result;
    if (params.name !== "read") return shortened(outcome, offer.workspace.fs);
    // A saved copy of the page would be no easier to read than the file.
    const shorter = defineTools({
      workspace: offer.workspace,
      readonly: true,
      read: { maxBytes: SAFE_TEXT_BYTES, maxModelBytes: SAFE_TEXT_BYTES },
    });
    return resultOf(await invoke(shorter, "read", params.arguments));
  });
  return product;
}

/** `serveStdio` takes the transport's `onclose` for itself, and has none of its own. */
class WatchedTransport extends StdioServerTransport {
  #onClosed = () => {};
  readonly closed = new Promise<void>((resolve) => {
    this.#onClosed = resolve;
  });

  override async close(): Promise<void> {
    await super.close();
    this.#onClosed();
  }
}

/** Serves until the client leaves or `stopped` resolves, then aborts all calls. Resolves to the exit code. */
export async function serve(
  offer: Offer,
  stopped: Promise<unknown>,
  report: (problem: string) => void,
): Promise<number> {
  const tools = toolsOf(offer);
  const transport = new WatchedTransport();
  // The transport adds listeners for each message that waits for a slow client.
  process.stdout.setMaxListeners(0);
  let clientLeft = false;
  const onerror = (error: Error) => {
    if (codeOf(error) === "EPIPE") clientLeft = true;
    else report(error.message);
  };
  const connection = serveStdio(() => createServer(tools, offer), { transport, onerror });

  const failed = await Promise.race([
    stopped.then(() => false),
    transport.closed.then(() => !clientLeft && !process.stdin.readableEnded),
  ]);
  await connection.close();
  process.stdin.destroy();
  return failed ? 1 : 0;
}
