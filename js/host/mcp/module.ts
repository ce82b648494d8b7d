// `workcell/modules/mcp`: the tools of an MCP server, as a module of typed functions.

import { withCurrentExports } from "../backends/javascript/functions/signature.js";
import type { HostFunction, HostModule } from "../backends/javascript/types.js";
import { invalid } from "../base/validate.js";
import { checkToolNames, functionsOf } from "./client/functions.js";
import { Link } from "./client/link.js";
import { type McpServerOptions, settingsOf } from "./client/options.js";

export type { McpClient, McpServerOptions } from "./client/options.js";

const links = new WeakMap<HostModule, Link>();

/** Connects to an MCP server, and gives its tools as a host module. Close it with `closeMcpServer`. */
export async function connectMcpServer(options: McpServerOptions): Promise<HostModule> {
  const settings = settingsOf(options);
  const module: Record<string, HostFunction> = {};
  let current: HostModule = {};
  const link: Link = new Link(settings, (tools) => {
    for (const name of Object.keys(current)) delete module[name];
    current = functionsOf(tools, settings, link);
    Object.assign(module, current);
  });
  try {
    checkToolNames(await link.start(), settings);
  } catch (error) {
    await link.close();
    throw error;
  }
  links.set(module, link);
  return withCurrentExports(module, () => current);
}

/** Cancels the module's calls, and stops or leaves its server. A `client` that was given stays open. */
export async function closeMcpServer(module: HostModule): Promise<void> {
  const link = links.get(module);
  if (!link) throw invalid("The argument of closeMcpServer", "what connectMcpServer resolved to", module);
  await link.close();
}
