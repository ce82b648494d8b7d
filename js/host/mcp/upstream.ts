// The servers that `workcell mcp --config` puts behind itself.
// The build bundles this file with the SDK's client: see scripts/lib/mcp.mjs.

import { EventEmitter } from "node:events";
import type { HostModule } from "../backends/javascript/types.js";
import { messageOf } from "../base/errors.js";
import { type OpenServer, openServer } from "./client/open.js";
import type { McpServerOptions } from "./client/options.js";
import { type ConfiguredServer, withVariables } from "./config.js";

export { readConfig } from "./config.js";

/** The client waits for all of them, and some clients give up after half a minute. */
const START_TIMEOUT_MS = 15_000;

/** Emits `change` when a server's tools have changed. */
export class Upstream extends EventEmitter {
  /** In the order of the file. */
  readonly modules: Record<string, HostModule> = {};
  /** The modules whose servers did not start. */
  readonly missing: string[] = [];
  readonly #opened: OpenServer[] = [];
  readonly #env: Record<string, string>;
  readonly #report: (problem: string) => void;

  /** `env` is added to that of each program. */
  constructor(env: Record<string, string>, report: (problem: string) => void) {
    super();
    this.#env = env;
    this.#report = report;
  }

  /** Resolves when each server has started or been reported. */
  async start(servers: ConfiguredServer[]): Promise<void> {
    const modules = await Promise.all(servers.map((server) => this.#startOne(server)));
    for (const [at, { module: name }] of servers.entries()) {
      const module = modules[at];
      if (module) this.modules[name] = module;
      else this.missing.push(name);
    }
  }

  /** Also stops the servers that are still starting. */
  async close(): Promise<void> {
    await Promise.all(this.#opened.splice(0).map((server) => server.close()));
  }

  async #startOne({ key, module, settings }: ConfiguredServer): Promise<HostModule | undefined> {
    const { type, disabled: _, startTimeoutMs = START_TIMEOUT_MS, ...given } = settings;
    let server: OpenServer | undefined;
    let timer: NodeJS.Timeout | undefined;
    try {
      if (type === "sse")
        throw new Error('The type "sse" is not supported. Use its Streamable HTTP address.');
      const options = withVariables(given, ["mcpServers", key]);
      if (options.command !== undefined) options.env = { ...options.env, ...this.#env };
      server = openServer(options as McpServerOptions, {
        asksWithModule: true,
        onChange: () => this.emit("change"),
      });
      this.#opened.push(server);
      const late = new Error(`It was not ready in ${startTimeoutMs} ms. To wait longer, set startTimeoutMs.`);
      const deadline = new Promise<never>((_, reject) => {
        timer = setTimeout(reject, startTimeoutMs, late);
      });
      const ready = await Promise.race([server.ready, deadline]);
      if (module !== `ws:${key}`) this.#report(`The MCP server "${key}" is the module ${module}.`);
      return ready;
    } catch (error) {
      // One that `close` has cut short did not fail.
      if (server && !this.#opened.includes(server)) return undefined;
      void server?.close();
      const problem = `The MCP server "${key}" did not start, so there is no ${module}. ${messageOf(error)}`;
      for (const line of problem.split(/\r?\n/)) this.#report(line);
      return undefined;
    } finally {
      clearTimeout(timer);
    }
  }
}
