// The MCP client is an optional peer, so it is loaded in one place, which can say that it is absent.

import type * as Main from "@modelcontextprotocol/client";
import type * as Stdio from "@modelcontextprotocol/client/stdio";
import { codedError, codeOf } from "../../base/errors.js";

export type Peer = Pick<typeof Main, "Client" | "StreamableHTTPClientTransport"> &
  Pick<typeof Stdio, "StdioClientTransport">;

export function loadPeer(): Peer {
  try {
    // The names are literals so that bundlers follow them.
    const { Client, StreamableHTTPClientTransport } = require("@modelcontextprotocol/client");
    const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");
    return { Client, StreamableHTTPClientTransport, StdioClientTransport };
  } catch (cause) {
    if (codeOf(cause) !== "MODULE_NOT_FOUND") throw cause;
    const message =
      'connectMcpServer needs the package "@modelcontextprotocol/client", which is not installed. ' +
      "Run `npm install @modelcontextprotocol/client@2`.";
    throw Object.assign(codedError("ERR_MISSING_PEER", message), { cause });
  }
}
