// The build bundles this file with the SDK, zod and the tools: see scripts/lib/mcp.mjs.

import type { Readable } from "node:stream";
import { CLIENT_CAPABILITIES_META_KEY, McpServer, type Tool } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { codeOf } from "../base/errors.js";
import { inputJsonSchema, type ToolSet } from "../tools/definition.js";
import { invoke } from "../tools/invoke.js";
import { defineTools } from "../tools/set.js";
import { withApprovals } from "./approvals.js";
import { type Caller, Exchanges, type Request } from "./exchange.js";
import { annotationsFor, execDescriptionFor, instructionsFor, type Offer, toolsOf } from "./offer.js";
import { fits, resultOf, SAFE_TEXT_BYTES, shortened } from "./result.js";

const { name, version } = require("../../../package.json");

function describe(tools: ToolSet, offer: Offer): Tool[] {
  const annotations = annotationsFor(offer);
  return Object.entries(tools).map(([name, tool]) => ({
    name,
    description: name === "exec" ? execDescriptionFor(tool, offer) : tool.description,
    inputSchema: inputJsonSchema(tool.inputSchema) as Tool["inputSchema"],
    annotations: annotations[name as keyof typeof annotations],
  }));
}

async function call(tools: ToolSet, offer: Offer, params: Request["params"], caller: Caller) {
  const first = await invoke(tools, params.name, params.arguments, caller);
  const outcome = tools.exec
    ? await withApprovals(first, tools.exec, offer.workspace.runtime, caller)
    : first;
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
}

function createServer(offer: Offer, exchanges: Exchanges, era: Request["era"]): McpServer {
  const product = new McpServer({ name, version }, { instructions: instructionsFor(offer) });
  // `registerTool` would validate arguments before they are mended, and refuse an unknown tool out of the model's sight.
  const { server } = product;
  let tools = toolsOf(offer);
  server.registerCapabilities({ tools: offer.upstream ? { listChanged: true } : {} });
  offer.upstream?.on("change", () => {
    tools = toolsOf(offer);
    // It fails only once the connection has closed.
    server.sendToolListChanged().catch(() => {});
  });
  server.setRequestHandler("tools/list", () => ({ tools: describe(tools, offer) }));
  server.setRequestHandler("tools/call", ({ params }, context) => {
    const capabilities =
      era === "modern"
        ? Object(context.mcpReq.envelope)[CLIENT_CAPABILITIES_META_KEY]
        : server.getClientCapabilities();
    return exchanges.handle({ params, context, era, capabilities }, (caller) =>
      call(tools, offer, params, caller),
    );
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
  input: Readable,
  stopped: Promise<unknown>,
  report: (problem: string) => void,
): Promise<number> {
  const exchanges = new Exchanges();
  const transport = new WatchedTransport(input);
  // The transport adds listeners for each message that waits for a slow client.
  process.stdout.setMaxListeners(0);
  let clientLeft = false;
  const onerror = (error: Error) => {
    if (codeOf(error) === "EPIPE") clientLeft = true;
    else report(error.message);
  };
  const connection = serveStdio(({ era }) => createServer(offer, exchanges, era), { transport, onerror });

  const failed = await Promise.race([
    stopped.then(() => false),
    transport.closed.then(() => !clientLeft && !input.readableEnded),
  ]);
  await connection.close();
  await exchanges.close();
  return failed ? 1 : 0;
}
