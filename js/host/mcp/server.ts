// The build bundles this file with the SDK, zod and the tools: see scripts/lib/mcp.mjs.

import { pathToFileURL } from "node:url";
import { type CallToolResult, McpServer, type Tool } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { codeOf } from "../base/errors.js";
import { inputJsonSchema, type ModelView, type ToolName, type ToolSet } from "../tools/definition.js";
import { invoke } from "../tools/invoke.js";
import { annotationsFor, instructionsFor, type Offer, toolsOf } from "./offer.js";
import { startProgress } from "./progress.js";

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
    const { view } = await invoke(tools, params.name, params.arguments, {
      abortSignal: context.mcpReq.signal,
      onSnapshot: progress?.report,
    });
    progress?.stop();
    return resultOf(view, String(params.arguments?.path));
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

/** The official clients hang up on a message of over 10 MiB. */
const MAX_RESULT_BYTES = 8 * 1024 * 1024;

const failure = (text: string): CallToolResult => ({ content: [{ type: "text", text }], isError: true });

function contentOf(view: ModelView, path: string): CallToolResult["content"] {
  if (view.type === "json") return [{ type: "text", text: JSON.stringify(view.value) }];
  const line = { type: "text", text: view.text } as const;
  if (view.type !== "media") return [line];
  const { data, mediaType: mimeType } = view;
  if (view.kind === "image") return [line, { type: "image", data, mimeType }];
  // Not `file:`, which a client might look for on the host.
  const uri = `workcell://${pathToFileURL(path).pathname}`;
  return [line, { type: "resource", resource: { uri, mimeType, blob: data } }];
}

/** `path` names the file that an attachment came from. */
function resultOf(view: ModelView, path: string): CallToolResult {
  const result = { content: contentOf(view, path), isError: view.type === "error" };
  const bytes = Buffer.byteLength(JSON.stringify(result));
  if (bytes <= MAX_RESULT_BYTES) return result;
  return failure(
    `The result is too large to send (${bytes} bytes, over ${MAX_RESULT_BYTES}). Ask for less at a time.`,
  );
}
