// Keeps a module up to date with a server's tools.

import { withCurrentExports } from "../../backends/javascript/functions/signature.js";
import type { HostFunction, HostModule } from "../../backends/javascript/types.js";
import { checkToolNames, functionsOf } from "./functions.js";
import { Link } from "./link.js";
import { type McpServerOptions, type Settings, settingsOf } from "./options.js";

export interface OpenServer {
  /** If it rejects, the server has been closed. */
  ready: Promise<HostModule>;
  /** Also stops a server that is still starting. */
  close(): Promise<void>;
}

interface Extras extends Pick<Settings, "asksWithModule"> {
  onChange?(): void;
}

export function openServer(options: McpServerOptions, { onChange, ...extras }: Extras = {}): OpenServer {
  const settings = { ...settingsOf(options), ...extras };
  const module: Record<string, HostFunction> = {};
  let current: HostModule = {};
  const link: Link = new Link(settings, (tools) => {
    for (const name of Object.keys(current)) delete module[name];
    current = functionsOf(tools, settings, link);
    Object.assign(module, current);
    onChange?.();
  });
  const start = async () => {
    try {
      checkToolNames(await link.start(), settings);
    } catch (error) {
      await link.close();
      throw error;
    }
    return withCurrentExports(module, () => current);
  };
  return { ready: start(), close: () => link.close() };
}
